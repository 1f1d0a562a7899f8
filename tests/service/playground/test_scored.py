"""Labels, records, documents and proposed answers: in the playground, and then under review."""

import json

import pytest
from playwright.sync_api import expect

from tests.service.playground.using import PHONE, field, press, save_key, solve
from tests.support.learning import publish
from tests.worker.reasoning.scripts import scored, yes

# The emoji is one character, and two units of a JavaScript string.
BILL = "🙂 Mill Café\nTea 2.50\nBun 4.00\nTotal 6.50"
PARTS = {"shop": {"type": "string"}, "total": {"type": "number", "minimum": 0}}
SCHEMA = {"type": "object", "properties": PARTS, "required": [*PARTS]}
RECORD = scored('{"', "shop", '":"', "Mill Café", '","', "total", '":', {"6.50": 0.7, "4.00": 0.3}, "}")
LABEL = scored({"billing": 0.6, "delivery": 0.4})


@pytest.fixture
def service(make_stack, tmp_path):
    doubting = {"learn": True, "precision": 0.95, "audit": 0, "effort": "low"}
    labels = ["billing", "delivery", "lost_card", "card_fee"]
    presets = {"tickets": doubting | {"labels": labels}, "bills": doubting | {"answer_schema": SCHEMA}}
    presets["shop"] = doubting | {"documents": ["Maps are free. Tents cost 90."]}
    (tmp_path / "presets.yaml").write_text(json.dumps({"presets": presets}))

    def make(**settings):
        stack = make_stack(presets=tmp_path / "presets.yaml", **settings)
        stack.engine.script(triage=scored("extraction"), confirm=yes(0.6))
        return stack

    return make


def feedback(stack, preset):
    return {row["problem"]: row["feedback"] for row in stack.http.get(f"/presets/{preset}/rows").json()["items"]}


def test_labels_documents_a_record_and_a_proposed_answer_are_entered_and_shown(page, service):
    stack = service()
    stack.engine.script(read=LABEL)
    page.goto(stack.url)
    page.get_by_text("Labels and documents").click()
    field(page, "Labels").fill("billing | charges\n\ndelivery")
    solve(page, "auto", "I paid twice.")
    expect(page.locator(".answer")).to_have_text("billing")
    expect(page.locator(".votes tr")).to_contain_text(["Chance", "billing", "delivery"])
    assert "billing: charges" in stack.engine.requests[-1].prompt

    page.get_by_text("Check the answer").click()
    field(page, "Proposed answer").fill("delivery")
    press(page, "Solve")
    expect(page.locator(".outcome")).to_contain_text("Proposed answerCopydelivery")

    stack.engine.script(read=[scored({"14": 0.95}, " days"), scored("Not stated")], confirm=yes(0.99))
    press(page, "Documents")
    press(page, "Add a document")
    page.keyboard.type("Maps are free.")
    press(page, "Solve")
    expect(page.locator(".documents summary")).to_have_count(3)
    expect(page.locator("mark")).to_have_text("Tents and stoves may be returned within 14 days, if unused.")
    press(page, "Solve")
    expect(page.locator(".answer")).to_have_text("The documents do not say")

    stack.engine.script(read=RECORD)
    field(page, "Preset").select_option("bills")
    press(page, "Remove Document 3")
    field(page, "Problem").fill(BILL)
    press(page, "Solve")
    expect(page.locator("mark")).to_have_text(["Mill Café", "6.50"])
    expect(page.locator(".record .chance")).to_contain_text(["%", "%"])
    expect(page.locator(".headline > .chip")).to_have_text("Needs review")
    page.locator(".record tr").last.focus()
    expect(page.locator("mark.current")).to_have_text("6.50")


def test_labels_are_reviewed_by_keyboard_beside_the_presets_status(page, service):
    stack = service(api_keys=["secret"])
    stack.engine.script(read=LABEL)
    for text in "abcd":
        stack.client.solve(text, model="tickets")
    # Random samples come first.
    texts = [item["problem"] for item in stack.http.get("/presets/tickets/review").json()["items"]]
    points = [(0.9, 0.4, 1), (0.7, 0.8, 0.975), (0.1, 1, 0.9)]
    curve = [dict(zip(("threshold", "share_accepted", "precision"), point, strict=True)) for point in points]
    publish(stack, "tickets", classifier_threshold=0.7, bound=0.9589, held_out=300, curve=curve)
    page.goto(f"{stack.url}/review")
    save_key(page, "secret")
    expect(page.locator("#waiting")).to_have_text("4 waiting")
    expect(page.locator("#status")).to_contain_text("Certified precisionat least 95.8%")
    expect(page.locator("circle.in-use")).to_have_text("Threshold 0.7, Accepted 80%, Right 97.5%")
    assert page.locator("circle.in-use").bounding_box()["y"] < page.locator("line.required").bounding_box()["y"]

    for text, keys in zip(texts, (["Enter"], ["ArrowDown", "Enter"], ["PageDown"], [*"xx", "Enter"]), strict=True):
        expect(page.locator(".problem")).to_have_text(text)
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_have_text("Choose one of the allowed values.")
    field(page, "Label").fill("fee card")
    page.keyboard.press("Enter")
    expect(page.locator("#item")).to_contain_text("You reviewed 3 answers, and skipped 1.")
    expect(page.locator("#waiting")).to_have_text("1 waiting")

    page.keyboard.press("PageUp")
    expect(page.locator(".item")).to_contain_text("Saved as corrected")
    press(page, "Wrong, but I cannot correct it")
    expect(page.locator("#item")).to_contain_text("That was the last one")
    said = [{"correct": True, "answer": "billing"}, {"correct": False, "answer": "delivery"}, None, {"correct": False}]
    assert feedback(stack, "tickets") == dict(zip(texts, said, strict=True))


def test_a_record_and_a_passage_are_corrected_on_a_phone(page, service):
    stack = service()
    stack.engine.script(read=RECORD)
    stack.client.solve(BILL, model="bills")
    page.set_viewport_size(PHONE)
    page.goto(f"{stack.url}/review#preset=bills")
    expect(page.locator("mark.current")).to_have_text("Mill Café")
    expect(page.locator("#status")).to_contain_text("No version has been published.")
    page.keyboard.type("The Mill\n")
    expect(page.locator("mark.current")).to_have_text("6.50")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    for typed, fault in (("4,50", "Type a number"), ("-1", "Not saved. answer does not fit the schema")):
        field(page, "total").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(fault)
    field(page, "total").fill("12345678901234567891")
    press(page, "Edit as JSON")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#waiting")).to_have_text("0 waiting")
    assert feedback(stack, "bills")[BILL]["answer"] == {"shop": "The Mill", "total": 12345678901234567891}

    stack.engine.script(read=scored({"90": 0.99, "Not": 0.01}))
    stack.client.solve("What do tents cost?", model="shop")
    field(page, "Preset").select_option("shop")
    expect(page.locator("mark")).to_have_text("Tents cost 90.")
    page.get_by_role("option", name="The documents do not say").click()
    press(page, "Save")
    expect(page.locator("#item")).to_contain_text("You reviewed 1 answer.")
    assert [*feedback(stack, "shop").values()] == [{"correct": False, "answer": None}]
