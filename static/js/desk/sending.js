// A ruling's way from the form to the server.
import { dropDraft } from "../drafts.js";
import { toast } from "../toasts.js";
import * as desk from "./desk.js";
import * as list from "./list.js";
import * as outbox from "./outbox.js";
import * as pane from "./pane.js";
import { secondsRead } from "./reading.js";
import * as ruling from "./ruling.js";

const DOING = { approve: "Approving", correct: "Correcting", reject: "Rejecting", rework: "Sending back" };

export async function rule(form, outcome) {
  if (!desk.isSettledOnScreen() || form.ariaBusy) return;
  const id = pane.openId();
  if (outcome === "approve" && pane.isOutdated()) return desk.open(id, { guarded: true });
  if (!ruling.isComplete(outcome)) return;
  const [title, action, body] = [pane.title(), form.action, ruling.ballot(outcome)];
  body.set("read_seconds", secondsRead(id));
  if (outcome !== "approve" && !(await rehearse(form, body))) return;

  outbox.post({
    text: `${DOING[outcome]} ${title}`,
    size: body.toString().length,
    send: (how) => send({ id, title, action, body }, how),
    async undo() {
      list.hold(id, false);
      await desk.open(id);
      if (outcome !== "approve" && pane.openId() === id) ruling.setMode(outcome);
    },
  });
  list.hold(id, true);
  if (desk.targetId() === id) desk.open(list.following(id)[0], { guarded: true });
}

/** What was typed can be at fault, and its author should hear so before moving on. */
async function rehearse(form, body) {
  const id = pane.openId();
  form.ariaBusy = "true";
  try {
    const answer = await desk.exchange(form.action, { method: "POST", body: new URLSearchParams([...body, ["rehearse", "1"]]) });
    if (answer?.refused) await showRefusal(id, answer.refused.pane);
    return !answer?.refused;
  } catch (failure) {
    toast(`${failure.message} What you typed is kept.`);
    return false;
  } finally {
    form.ariaBusy = null;
  }
}

async function send({ id, title, action, body }, { leaving, keepalive }) {
  if (leaving) body.set("leaving", "1");
  try {
    const answer = await desk.exchange(action, { method: "POST", body, keepalive });
    if (leaving) await desk.sync();
    if (answer?.lost) return; // The server has left word for whichever page comes next.
    if (!answer?.refused) return dropDraft(id);
    const show = () => showRefusal(id, answer.refused.pane);
    // Another proposal may be open by now, and is left alone.
    if (desk.targetId()) toast(`Your ruling on ${title} was not recorded. ${answer.refused.why}`, "error", { label: "Open", run: show });
    else await show();
  } catch (failure) {
    toast(`Your ruling on ${title} was not confirmed. ${failure.message}`, "error", { label: "Open", run: () => desk.open(id) });
  } finally {
    list.hold(id, false);
  }
}

async function showRefusal(id, html) {
  await desk.open(id, { html, guarded: true });
  const fault = document.querySelector("#detail [aria-invalid=true]");
  (fault?.checkVisibility() ? fault : ruling.reasonField())?.focus();
}
