from playwright.sync_api import expect

from tests.pages.editing.filling import DIGEST
from wfq.definition.reader import read_yaml


def test_a_workflow_is_made_and_connected_by_keyboard(tab, fleet):
    tab.goto("/new")
    tab.get_by_label("Name", exact=True).fill("tally")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Add step").press("Enter")
    tab.locator("#drawer").get_by_role("link", name="Command").press("Enter")
    expect(tab.get_by_label("Id", exact=True)).to_be_focused()
    tab.keyboard.type("count")
    tab.get_by_role("button", name="Add an input field").press("Enter")
    tab.keyboard.type("size")
    tab.get_by_label("Type of the input field").select_option("integer")
    tab.keyboard.press("Control+s")
    expect(tab.locator("#drawer-heading")).to_have_text("count")

    tab.get_by_text("Connect", exact=True).press("Enter")
    tab.get_by_label("From", exact=True).select_option("steps.echo.output.text")
    tab.get_by_label("Into", exact=True).select_option("size")
    tab.get_by_role("button", name="Add connection").press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("count.size expects an integer")
    tab.get_by_label("From", exact=True).select_option("steps.echo")
    tab.get_by_role("button", name="Add connection").press("Enter")
    expect(tab.get_by_role("button", name="Stop waiting for echo")).to_be_visible()
    count = read_yaml(fleet.home.path_of("tally").read_text()).value["steps"]["count"]
    size = {"type": "object", "required": ["size"], "properties": {"size": {"type": "integer"}}}
    assert (count["needs"], count["input"], "with" in count) == (["echo"], size, False)


def test_renewal_leaves_a_form_its_hash_and_what_was_typed(tab, digest):
    tab.goto("/canvas?workflow=digest&step=rank")
    tab.get_by_label("Name of the output field").first.fill("total")
    digest.write_text(
        theirs := DIGEST.replace("send:", "post:").replace("retries: 2", "retries: 5")
    )
    tab.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(tab.locator("#drawing")).to_contain_text("post")
    with tab.expect_event("dialog") as asked:
        tab.once("dialog", lambda dialog: dialog.dismiss())
        tab.get_by_role("link", name="Add step").click()
    assert "not saved" in asked.value.message
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("alert")).to_contain_text("has changed since")
    assert digest.read_text() == theirs
    tab.get_by_role("button", name="Apply my change").click()
    expect(tab.locator("#toasts")).to_contain_text("Saved rank.")
    rank = read_yaml(digest.read_text()).value["steps"]["rank"]
    assert rank["output"]["properties"]["total"] == {"type": "integer", "minimum": 0}
    assert rank["retries"] == 5


def test_the_yaml_tab_leads_to_an_error_and_keeps_a_files_line_ends(tab, digest):
    digest.write_bytes(content := f"\ufeff\n{DIGEST}".replace("\n", "\r\n").encode())
    tab.goto("/canvas?workflow=digest&tab=yaml")
    text = tab.get_by_label("The YAML of digest")
    text.press("Control+s")
    expect(tab.locator("#toasts")).to_contain_text("Nothing has changed.")
    text.fill(text.input_value().replace("retries: 2", "retries: many"))
    with tab.expect_event("dialog") as asked:
        tab.once("dialog", lambda dialog: dialog.dismiss())
        tab.get_by_role("link", name="Graph").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"
    text.press("Control+s")
    tab.get_by_role("button", name="Line 17").press("Enter")
    expect(tab.locator(".numbers mark")).to_have_text("17")
    for retries in ("3\nidempotent: true", "\n# more"):  # The second save needs the first's hash.
        tab.keyboard.type(retries)
        expect(tab.get_by_text("Unsaved")).to_be_visible()
        tab.keyboard.press("Control+s")
        expect(tab.locator("#yaml:not([aria-busy], [data-unsaved])")).to_be_visible()
    typed = b"retries: 3\r\n    idempotent: true\r\n    # more"
    assert digest.read_bytes() == content.replace(b"retries: 2", typed)
    tab.keyboard.press("Tab")
    expect(text).not_to_be_focused()
