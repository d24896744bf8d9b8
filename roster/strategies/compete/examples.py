"""Worked examples for few-shot prompts, by kind of task. All are model-written."""

_SUMMARIES = """\
Text: The Varn bridge shut on Monday after inspectors found cracks in two piers. Repairs will take \
six weeks, the roads office said. Until then, buses will go round by the dam, adding ten minutes.
Answer: Cracked piers have closed the Varn bridge for six weeks of repairs, so buses face a \
ten-minute detour by way of the dam.

Text: Growers in the Osk valley picked 900 tonnes of pears, a third less than last year. They \
blame a frost in April. Their union has asked for aid, and the ministry will reply in May.
Answer: An April frost is blamed for cutting the Osk valley's pear crop by a third, and the \
growers' union is waiting to hear whether it will get aid.

Text: Tolby's museum has bought a 1790 map of the town for 4,000 crowns, raised by residents. The \
map needs cleaning. It will go on show next spring, the curator said.
Answer: With 4,000 crowns from residents, the museum in Tolby has acquired an old map of the town, \
which it plans to clean and display next spring."""

_QUESTIONS = """\
Text: The Varn bridge shut on Monday, and repairs will take six weeks. How long will repairs take?
Answer: Six weeks.

Text: Growers blame an April frost for the small pear crop. What do growers blame?
Answer: A frost in April.

Text: Residents raised the money with which the museum bought the map. Who paid for the map?
Answer: The residents."""

_KNOWLEDGE = """\
Which planet is nearest to the sun?
Answer: Mercury.

How many sides has a hexagon?
Answer: Six.

Which gas do plants take in to grow?
Answer: Carbon dioxide."""

_CASES = """\
Case: A bakery earns 30,000 a year and wants a loan that costs 28,000 a year. Should we lend?
Answer: Not on these terms. Earnings cover the payments only 1.07 times, so one weak month means \
default. Offer a longer term that brings payments under 22,000, secured on the ovens.

Case: A man has had a dry cough since he began an ACE inhibitor. His chest is clear. What next?
Answer: The drug is the likeliest cause. Change to an angiotensin receptor blocker, check blood \
pressure and potassium, and investigate further if the cough lasts over a month or he loses weight.

Case: Labels peel off only on bottles filled in the first hour of the day. Why, and what now?
Answer: The glue or the bottles are probably too cold at start-up. Log both temperatures for a \
week, and preheat the glue on a timer, which costs little and takes no production time."""

EXAMPLES = {"summary": _SUMMARIES, "qa": _QUESTIONS, "qa-hidden": _KNOWLEDGE, "open": _CASES}
