import pytest
from playwright.sync_api import expect

from tests.support.browsing import click, sign_in
from tests.support.reviewing import answers_of, two_agents, user
from tournaments.models import Label

pytestmark = pytest.mark.browser


def test_a_sample_is_drawn_and_labelled_by_keyboard(page):
    two_agents()
    sign_in(page, user("admin"))
    page.goto("/manage/boards/news/")
    page.get_by_role("link", name="Review by people").click()
    page.get_by_label("Answers", exact=True).fill("3")
    click(page, "Draw")
    page.get_by_role("link", name="Label answers").click()
    for key, number in (("f", 1), ("U", 2), ("ArrowLeft", 3), ("c", 2), ("u", 3)):
        expect(page.get_by_text(f"Answer {number} of 3")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press(key)
    page.get_by_role("link", name="See the agreement").click()
    expect(page.get_by_role("heading", name="of 2 answers")).to_be_visible()
    given = Label.objects.order_by("sampled").values_list("faithful", flat=True)
    assert list(given) == [True, None, False]


def test_an_owner_disputes_and_an_admin_corrects(page):
    two_agents(tasks=2)
    sign_in(page, user("owner"))
    page.goto(f"/answers/{answers_of('careful')[0].id}/")
    page.get_by_label("Why is the score wrong?").fill("Every word is in the passage.")
    click(page, "Dispute")
    expect(page.get_by_text("waiting for a ruling")).to_be_visible()
    sign_in(page, user("admin"))
    page.goto("/manage/")
    page.get_by_role("link", name="Rule on the score of careful").click()
    page.get_by_label("Reason").fill("It is.")
    click(page, "Correct H")
    expect(page.get_by_role("alert")).to_contain_text("needs the right H")
    page.get_by_label("The right H").fill("1")
    click(page, "Correct H")
    page.goto("/boards/news/")
    page.get_by_role("link", name="1 correction").click()
    expect(page.get_by_role("cell", name="It is.")).to_be_visible()
