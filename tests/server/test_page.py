from tests.reports.explanations import HOSTILE
from tests.server.serving import Scripted, serving
from tests.support.browser import assert_fits_a_phone, open_page

DROP = """([name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([content], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_writer_unlocks_checks_edits_and_drops_a_file():
    service = Scripted()
    with (
        serving(service, token="secret") as client,
        open_page(f"http://127.0.0.1:{client.port}/") as page,
    ):
        keys = page.keyboard
        page.wait_for_selector("#token:focus")
        keys.type("secret\n")
        page.wait_for_selector("#text:focus")
        for key in ("Tab", "Tab", "Tab", "Enter"):  # to the example
            keys.press(key)
        page.wait_for_selector("#result:focus")
        assert page.locator("mark.fault").all_text_contents() == [
            "My cousin's phone stopped charging after its software update last week."
        ]
        for key in ("Tab", "Tab", "Enter", "Delete", "Control+Enter"):  # Edit selects the sentence
            keys.press(key)
        assert "Gone Off topic: My cousin's phone" in page.inner_text("#changes")
        assert page.inner_text(".prediction") == "0.90 +0.25"
        assert "No faults found" in page.inner_text("#findings")

        page.fill("#text", "wait")
        keys.press("Control+Enter")
        page.wait_for_selector("#progress")
        service.go_on.set()
        page.wait_for_selector("#progress", state="hidden")
        assert page.locator("#changes").count() == 0  # it is another text

        markup = HOSTILE.partition("\x1b")[0] + f"<img src=x>phone{'w' * 200}"
        page.evaluate(DROP, ["a.txt", markup])
        assert page.text_content("mark.fault") == markup
        assert page.locator("#result :is(script, img), #changes").count() == 0
        assert_fits_a_phone(page)

        page.evaluate(DROP, ["a.exe", "MZ"])
        assert "Save it as" in page.inner_text("#error:not(:empty)")
        assert page.input_value("#text") == markup
