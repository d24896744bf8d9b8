import pytest
from playwright.sync_api import expect

import mashq
from tests.support.pages import trio

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(("single_file", "width"), [(False, 1280), (True, 375)])
def test_a_published_board_works_from_a_folder_with_no_network(
    browser, transactional_db, tmp_path, single_file, width
):
    trio()
    path, faults = mashq.publish("news", tmp_path, single_file=single_file), []
    with browser.new_context(offline=True, viewport={"width": width, "height": 800}) as context:
        context.on(
            "request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url)
        )
        context.on(
            "console", lambda message: message.type == "error" and faults.append(message.text)
        )
        context.on("weberror", lambda error: faults.append(str(error.error)))
        page = context.new_page()
        page.goto(path.as_uri())
        leader, ranks = page.locator("#leader"), page.locator("#cost-quality .textpoint")
        expect(leader).to_have_text("thorough")
        expect(ranks).to_have_text(["2", "1"])  # the third has no price
        page.get_by_role("button", name="Heavy").click()
        expect(leader).to_have_text("lean")
        page.reload()
        expect(leader).to_have_text("lean")
        page.locator("#slider").press("Home")
        expect(leader).to_have_text("thorough")
        page.locator("#beta").fill("0,031")
        page.locator("#beta").press("Enter")
        expect(page.locator("#beta")).to_have_value("0.03")
        expect(page.locator("#problem")).to_contain_text("nearest")

        page.locator("#sort-tokens").click()
        expect(page.locator(".standings tbody th a")).to_have_text(["lean", "weak", "thorough"])
        leader.get_by_role("link").click()
        expect(page.locator("details.agent[open] > summary")).to_contain_text("lean")
        with page.expect_download() if single_file else page.expect_request("**/standings.csv"):
            page.get_by_role("link", name="standings.csv").click()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []


def test_the_embedded_view_follows_beta_and_opens_links_in_a_new_tab(page, live_server):
    trio()
    page.set_content(
        f'<iframe src="{live_server.url}/boards/news/embed/" width="900" height="900">'
    )
    frame = page.frame_locator("iframe")
    frame.get_by_role("button", name="Heavy").click()
    expect(frame.locator("#leader")).to_have_text("lean")
    with page.expect_popup() as opened:
        frame.locator("#leader a").click()
    expect(opened.value.get_by_role("heading", level=1)).to_contain_text("lean")
