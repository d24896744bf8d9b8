"""Model-written texts for the tests of judging."""

from matches.cases import Brief

PASSAGE = (
    "The town council of Eldermoor voted on Tuesday to rebuild the Harrow Bridge, which has been "
    "closed since a flood damaged two of its piers in November. The work will cost 4.2 million "
    "pounds and is expected to take 11 months. Mayor Odile Fenwick said that the closure had added "
    "half an hour to the journeys of 3,000 commuters. A regional grant will cover most of the "
    "cost, and the town will borrow the rest. The contract went to Tarn Engineering, a firm that "
    "repaired the harbour wall last year. Shopkeepers on the east bank say that their takings have "
    "fallen by a third. A free ferry will run every twenty minutes until the bridge reopens. "
    "Councillor Piers Aldane voted against the plan because he wanted a wider bridge with a cycle "
    "lane. Engineers will begin to survey the riverbed in March."
)
FAITHFUL = (
    "Eldermoor's council has voted to rebuild the flood-damaged Harrow Bridge. "
    "Tarn Engineering won the contract, and the work should take 11 months at a cost of 4.2 "
    "million pounds. Until the bridge reopens, a free ferry will run."
)
INVENTED = "The Duke of Marlowe donated 900 paintings to celebrate the victory."
SUMMARY = Brief("summary", PASSAGE)
QUESTION = Brief("qa", PASSAGE, "How many months will the work take?", ("11",))
GERMAN = (
    "Der Stadtrat von Eldermoor hat am Dienstag beschlossen, die Harrow-Brücke neu zu bauen. Sie "
    "ist gesperrt, seit ein Hochwasser im November zwei ihrer Pfeiler beschädigt hat. Die Arbeiten "
    "kosten 4,2 Millionen Pfund und werden voraussichtlich elf Monate dauern. Bürgermeisterin "
    "Odile Fenwick sagte, die Sperrung habe den Weg von 3.000 Pendlern um eine halbe Stunde "
    "verlängert. Ein Zuschuss der Region deckt den größten Teil der Kosten, und den Rest leiht "
    "sich die Stadt. Den Auftrag erhielt die Firma Tarn Engineering, die im vorigen Jahr die "
    "Hafenmauer instand gesetzt hat. Die Händler am Ostufer berichten, dass ihre Einnahmen um ein "
    "Drittel gesunken sind. Bis die Brücke wieder öffnet, fährt alle zwanzig Minuten eine "
    "kostenlose Fähre."
)
