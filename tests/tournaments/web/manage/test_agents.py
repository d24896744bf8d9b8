from roster.models import Agent
from tests.support.boards import make_board
from tests.support.managing import make_agent, press
from tests.support.pages import text


def test_an_approved_agent_is_found_again_to_be_verified(staff, board, agents):
    Agent.objects.update(metered=True)
    Agent.objects.filter(name="unpriced").update(metered=False)
    page = f"/agents/{agents[1].id}/"
    assert "Unverified agents 1" in text(overview := staff.get("/manage/"))
    assert page in overview.text
    assert "1 agent" in text(staff.get("/manage/agents/?show=unverified"))
    press(staff, "verify-agent", agents[1].id, verified="1")
    assert "Unverified agents" not in text(staff.get("/manage/"))
    assert page in staff.get("/manage/agents/").text


def test_the_list_has_the_agents_of_files_but_not_those_of_imports(staff, board):
    make_board("old", imported=True)
    make_agent("from-a-file", scope="news")
    make_agent("from-a-sheet", scope="old")
    listed = staff.get("/manage/agents/?q=FROM-a").context["page"]
    assert [agent.name for agent in listed] == ["from-a-file"]
