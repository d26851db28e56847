import { byID, element, inLanguage, setText } from "./dom.js";
import { options } from "./follow.js";
import { Talk, voiceClass } from "./talk.js";

const OUTCOME_MS = 5000;
const WORDS = { speaker: "Speaker", corrected: "corrected", restarted: "captions was restarted here" };

const token = options.get("token");
let paused = false;

// showControls makes the controls fit the run's state.
export function showControls(running, isPaused) {
  paused = isPaused;
  setText(byID("pause"), paused ? "Resume" : "Pause");
  for (const group of document.querySelectorAll(".controls")) group.disabled = !token || !running;
}

// send asks for an edit, tells the outcome in the element with an id, and returns whether it was made.
async function send(edit, id, success = "") {
  const outcome = byID(id);
  let failure;
  try {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch("control", {
      method: "POST",
      headers,
      body: JSON.stringify(edit),
      signal: AbortSignal.timeout(OUTCOME_MS),
    });
    if (!response.ok) failure = `Not done: ${await response.text()}`;
  } catch {
    failure = "No answer from captions: it may not have been done.";
  }
  outcome.className = failure ? "bad" : "muted";
  outcome.textContent = failure ?? success;
  clearTimeout(outcome.clearing);
  if (!failure) outcome.clearing = setTimeout(setText, OUTCOME_MS, outcome, "");
  return !failure;
}

// editing is the utterance in the editor.
let editing;

function decorate(row, final) {
  if (!token) return;
  const button = row.node.appendChild(element("button", "", "Edit"));
  button.setAttribute("aria-label", `Edit: ${final.text}`);
  button.onclick = () => {
    editing = row.utterance;
    inLanguage(byID("wording"), final).value = final.text;
    setText(byID("editor-outcome"), "");
    byID("editor").showModal();
  };
}

async function finishEditing(edit) {
  if (!(await send({ ...edit, utterance: editing }, "editor-outcome"))) return;
  byID("editor").close();
  byID("talk").focus({ preventScroll: true }); // the line's button is about to be replaced
}

function nameForm({ label }, index) {
  const input = Object.assign(element("input", ""), { id: `name-${index}`, placeholder: "Name", autocomplete: "off" });
  const caption = element("label", `speaker ${voiceClass(index)}`, label.length > 2 ? label : `Speaker ${label}`);
  caption.htmlFor = input.id;
  const form = element("form", "row", caption, input, element("button", "", "Save"));
  form.onsubmit = (event) => {
    event.preventDefault();
    send({ kind: "name", speaker: label, text: input.value }, "name-outcome", "Saved.");
  };
  return form;
}

// A field is written to only when its name changes, since the operator may be typing in it.
function showSpeakers(speakers) {
  const forms = byID("speakers");
  byID("voices").hidden = speakers.length === 0;
  speakers.forEach((speaker, index) => {
    const input = (forms.children[index] ?? forms.appendChild(nameForm(speaker, index))).querySelector("input");
    if (input.dataset.name === speaker.name) return;
    input.dataset.name = speaker.name;
    input.value = [speaker.label, `Speaker ${speaker.label}`].includes(speaker.name) ? "" : speaker.name;
  });
}

let run;

new Talk({
  say: (name) => WORDS[name],
  tracks: (translations) => ["", ...translations],
  decorate,
  changed(message) {
    if (message?.run !== run) {
      // A new run gives the same numbers and labels to other lines and voices.
      run = message?.run;
      byID("editor").close();
      byID("speakers").replaceChildren();
      const earlier = document.querySelectorAll("#talk .utterance:has(~ .restart) button");
      for (const button of earlier) button.remove();
    }
    showSpeakers(message?.speakers ?? []);
  },
});

byID("pause").onclick = () => send({ kind: paused ? "resume" : "pause" }, "outcome");
byID("clear").onclick = () =>
  send({ kind: "clear" }, "outcome", "The screen is cleared. Readers keep the talk so far.");
byID("add-term").onsubmit = async (event) => {
  event.preventDefault();
  const text = byID("term").value;
  if (await send({ kind: "term", text }, "term-outcome", `Added: ${text}`)) byID("term").value = "";
};
byID("correct").onsubmit = (event) => {
  event.preventDefault();
  finishEditing({ kind: "correct", text: byID("wording").value });
};
byID("wording").onkeydown = (event) => {
  // With an input method, Enter picks a candidate. Safari tells that only by the key code.
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  byID("correct").requestSubmit();
};
byID("remove").onclick = () => finishEditing({ kind: "remove" });
byID("cancel").onclick = () => byID("editor").close();

if (!token)
  setText(byID("outcome"), "To use the controls, open the operator's link that captions printed when it started.");
showControls(false, false);
