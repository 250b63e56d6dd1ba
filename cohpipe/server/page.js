// The server draws every result and escapes users' text. Here text is set only as text.

const $ = (id) => document.getElementById(id);
const [editor, result] = [$("editor"), $("result")];
const [draft, welcome] = [new Draft(), result.innerHTML];

let text = $("text");
let token = "";
let last = null; // the last check, which the next one is compared with, and its text
let working = null; // aborts the request in hand
let placed = null; // the text that last took another's place

async function call(path, options = {}, moreSeconds = 0) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const late = new AbortController();
  const seconds = Math.round(Number(editor.dataset.seconds) + moreSeconds);
  const timer = setTimeout(() => late.abort(), 1000 * seconds);
  const signal = AbortSignal.any([late.signal, options.signal].filter(Boolean));
  let response, answer;
  try {
    response = await fetch(path, { ...options, headers, signal });
    answer = await response.json().catch((error) => (response.ok ? Promise.reject(error) : {}));
  } catch {
    const cause = late.signal.aborted ? `took longer than ${seconds} seconds` : "does not answer";
    throw new Error(`The server ${cause}. Your text is still here: try again in a moment.`);
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  if (response.status === 401) {
    $("unlock").hidden = false;
    $("token").select();
    $("token").focus();
    const message = token ? "That is not this server's token." : "Enter the token first.";
    throw Object.assign(new Error(message), { box: $("refused") });
  }
  const detail = Array.isArray(answer.detail) ? answer.detail[0].msg : answer.detail;
  throw new Error(detail || `The server answered with error ${response.status}.`);
}

function say(status) {
  $("status").textContent = status;
  $("error").textContent = $("refused").textContent = "";
}

function complain({ message, box = $("error") }) {
  say("");
  box.textContent = message;
  box.scrollIntoView({ block: "nearest" });
}

// End the task in hand, whose result is then never shown. `next` aborts the one that follows it.
function stop(next = null) {
  working?.abort();
  working = next;
  if (!next && document.activeElement === $("cancel")) $("check").focus();
  $("busy").hidden = !next;
  result.setAttribute("aria-busy", Boolean(next));
}

// Show progress while `task` runs, then its last words or its error. A newer task ends an older one.
async function perform(doing, task) {
  const own = new AbortController();
  stop(own);
  say(doing);
  const show = await task(own.signal).then(
    (status) => () => say(status),
    (error) => () => complain(error),
  );
  if (working !== own) return;
  stop();
  show();
}

async function check(signal) {
  const sent = text.value;
  if (!sent.trim()) {
    text.focus();
    throw new Error("There is no text yet. Paste one, open a file, or try the example.");
  }
  const before = last && isRevision(sent, last.text) ? last.check : null;
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text: sent, group: $("group").value || null, before }),
    signal,
  };
  const answer = await call("page/check", request, sent.length / 1000);
  signal.throwIfAborted();
  result.innerHTML = answer.html;
  last = answer;
  $("check").textContent = "Check again";
  if (text.value !== sent) return "You have edited the text since this check.";
  if (document.activeElement !== text) result.focus({ preventScroll: true });
  if (result.offsetTop > editor.offsetTop + editor.offsetHeight) result.scrollIntoView();
  const found = result.querySelector("#findings :is(h3, b)");
  return `Checked${found ? `: ${found.textContent.toLowerCase().replace(".", "")}` : ""}.`;
}

// Whether two texts share a fair part of their pairs of words, as two writers' texts do not.
function isRevision(...both) {
  const [few, many] = both
    .map((each) => each.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .map((words) => new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`)))
    .sort((a, b) => a.size - b.size);
  return [...few].filter((pair) => many.has(pair)).length > few.size / 3;
}

// Show the draft's text in place of another, whose result goes with it.
function showDraft() {
  text.replaceWith((text = text.cloneNode())); // the browser's own Undo would recall a cleared text
  text.value = placed = draft.text;
  text.setSelectionRange(0, 0);
  last = null;
  result.innerHTML = welcome;
  $("check").textContent = "Check";
  showState();
}

function showState() {
  const count = text.value.match(/\S+/g)?.length ?? 0;
  $("words").textContent = count ? `${count.toLocaleString("en")} word${count > 1 ? "s" : ""}` : "";
  $("undo").hidden = !draft.canUndo;
  $("redo").hidden = !draft.canRedo;
  $("clear").hidden = !draft.texts.some(Boolean);
  $("unkept").hidden = draft.kept;
}

function replaceText(value) {
  draft.replace(value);
  showDraft();
}

function step(change, status) {
  stop();
  change();
  showDraft();
  say(status);
  text.focus();
}

function openFile(file) {
  perform(`Reading ${file.name}…`, async (signal) => {
    const most = Number(editor.dataset.bytes);
    if (file.size > most) {
      throw new Error(`${file.name} is past the limit of ${most / 1e6} MB. Paste its text instead.`);
    }
    const suffix = encodeURIComponent(file.name.match(/\.[^.]*$/)?.[0] ?? "");
    const request = { method: "POST", body: file, signal };
    const found = await call(`page/read?suffix=${suffix}`, request, file.size / 300_000);
    signal.throwIfAborted();
    if (!found.text.trim()) throw new Error(`${file.name} has no text.`);
    replaceText(found.text);
    say("Checking…");
    const notices = found.notices.map((notice) => `${file.name}: ${notice}`);
    return [await check(signal), ...notices].join(" ");
  });
}

// Select a sentence in the editor. The server counts an emoji as one character, a browser as two.
function edit(span) {
  const [start, end] = [span.start, span.end].map((at) => [...last.text].slice(0, at).join("").length);
  const at = findAgain(last.text, start, end, text.value);
  if (at < 0) return complain({ message: "That sentence has changed. Check again." });
  text.setSelectionRange(at, at);
  text.blur();
  text.focus(); // scrolls to the caret
  text.setSelectionRange(at, at + end - start);
}

async function introduce() {
  const about = await call("page/about");
  $("about").innerHTML = about.html;
  $("group").replaceChildren(...about.groups.map((name) => new Option(name, name)));
  $("grouping").hidden = !about.groups.length;
  if (token) text.focus();
  $("unlock").hidden = true;
}

editor.addEventListener("submit", (event) => {
  event.preventDefault();
  perform("Checking…", check);
});
document.addEventListener("keydown", (event) => {
  const command = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.target !== $("token");
  if (command && event.key === "Enter" && event.target === text) editor.requestSubmit();
  if (event.key === "Escape" && working) $("cancel").click();
  // The browser undoes edits as far back as a replacement. From there on, the draft does.
  if (command && event.key === "z" && draft.canUndo && text.value === placed) {
    event.preventDefault();
    $("undo").click();
  }
});
editor.addEventListener("input", ({ target }) => {
  if (target !== text) return;
  draft.write(text.value);
  showState();
  if (!working) say(last ? "Edited since the last check." : "");
});
$("cancel").addEventListener("click", () => {
  stop();
  say("Cancelled. Your text is still here.");
});
$("undo").addEventListener("click", () => step(() => draft.undo(), "The earlier text is back."));
$("redo").addEventListener("click", () => step(() => draft.redo(), "The later text is back."));
$("clear").addEventListener("click", () => {
  const status = `Cleared from this browser. Undo works for ${Draft.REGRET_SECONDS} seconds.`;
  const forgotten = () => {
    showState();
    if ($("status").textContent === status) say("Cleared from this browser.");
  };
  step(() => draft.clear(forgotten), status);
});
$("example").addEventListener("click", () => {
  replaceText(editor.dataset.example);
  editor.requestSubmit();
});
$("open").addEventListener("click", () => $("file").click());
$("file").addEventListener("change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = "";
});
result.addEventListener("click", ({ target }) => target.dataset.end && edit(target.dataset));
$("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  token = $("token").value.trim();
  say("");
  introduce().catch(({ message }) => complain({ message, box: $("refused") }));
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    editor.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    if (event.dataTransfer.files.length === 1) openFile(event.dataTransfer.files[0]);
    else complain({ message: "Drop one file at a time." });
  });
}
if (text.value) draft.replace(text.value); // typed before this script arrived
else if (draft.text) say("This is the draft that was last written in this browser.");
showDraft();
introduce().catch((error) => error.box || complain(error));
