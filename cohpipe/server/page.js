"use strict";
// The server draws every result and escapes users' text. Here text is set only as text.

const $ = (id) => document.getElementById(id);
const [editor, text, result] = [$("editor"), $("text"), $("result")];

let token = "";
let last = null; // the last text and its check, which the next one is compared with
let working = null; // aborts the request in hand

async function call(path, options = {}) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Your text is still here: try again in a moment.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  if (response.status === 401) {
    $("unlock").hidden = false;
    $("token").focus();
    throw new Error(token ? "That is not this server's token." : "Enter the token first.");
  }
  const detail = Array.isArray(answer.detail) ? answer.detail[0].msg : answer.detail;
  throw new Error(detail || `The server answered with error ${response.status}.`);
}

// Show progress while `task` runs, then its last words or its error. A newer task ends an older one.
async function perform(doing, task) {
  working?.abort();
  const own = (working = new AbortController());
  const show = (status, error, busy) => {
    if (working !== own) return;
    $("status").textContent = status;
    $("error").textContent = error;
    $("progress").hidden = !busy;
    result.setAttribute("aria-busy", busy);
  };
  show(doing, "", true);
  try {
    show(await task(own.signal), "", false);
  } catch (error) {
    show("", error.message, false);
  }
}

async function check(signal) {
  const sent = text.value;
  if (!sent.trim()) {
    text.focus();
    throw new Error("There is no text yet. Paste one, open a file, or try the example.");
  }
  const before = last && isRevision(sent, last.text) ? last.check : null;
  const answer = await call("page/check", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text: sent, group: $("group").value || null, before }),
    signal,
  });
  signal.throwIfAborted();
  result.innerHTML = answer.html;
  last = { text: sent, check: answer.check };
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

// Put in another text so that Undo brings the earlier one back.
function replaceText(value) {
  text.focus();
  text.select();
  if (!document.execCommand("insertText", false, value) || !value) text.value = value;
  text.setSelectionRange(0, 0);
  text.scrollTop = 0;
  text.blur();
  last = null;
  countWords();
}

function openFile(file) {
  perform(`Reading ${file.name}…`, async (signal) => {
    const most = Number(editor.dataset.bytes);
    if (file.size > most) {
      throw new Error(`${file.name} is past the limit of ${most / 1e6} MB. Paste its text instead.`);
    }
    const suffix = encodeURIComponent(file.name.match(/\.[^.]*$/)?.[0] ?? "");
    const found = await call(`page/read?suffix=${suffix}`, { method: "POST", body: file, signal });
    if (!found.text.trim()) throw new Error(`${file.name} has no text.`);
    replaceText(found.text);
    $("status").textContent = "Checking…";
    const notices = found.notices.map((notice) => `${file.name}: ${notice}`);
    return [await check(signal), ...notices].join(" ");
  });
}

function countWords() {
  const count = text.value.match(/\S+/g)?.length ?? 0;
  $("words").textContent = count ? `${count.toLocaleString("en")} word${count > 1 ? "s" : ""}` : "";
}

// Select a sentence in the editor: of its copies, the nearest to where it was.
function edit({ sentence, start }) {
  let best = -1;
  for (let at = -1; (at = text.value.indexOf(sentence, at + 1)) >= 0; ) {
    if (best < 0 || Math.abs(at - start) < Math.abs(best - start)) best = at;
  }
  if (best >= 0) text.setSelectionRange(best, best);
  text.focus(); // scrolls to the caret
  if (best >= 0) text.setSelectionRange(best, best + sentence.length);
  else $("status").textContent = "That sentence has changed. Check again.";
}

function introduce() {
  perform("", async (signal) => {
    const about = await call("page/about", { signal });
    $("about").innerHTML = about.html;
    $("group").replaceChildren(...about.groups.map((name) => new Option(name, name)));
    $("grouping").hidden = !about.groups.length;
    if (token) text.focus();
    $("unlock").hidden = true;
    return "";
  });
}

editor.addEventListener("submit", (event) => {
  event.preventDefault();
  perform("Checking…", check);
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) editor.requestSubmit();
});
text.addEventListener("input", () => {
  countWords();
  if (last && $("progress").hidden) $("status").textContent = "Edited since the last check.";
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
result.addEventListener("click", ({ target }) => target.dataset.sentence && edit(target.dataset));
$("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  token = $("token").value.trim();
  introduce();
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    editor.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    if (event.dataTransfer.files.length === 1) openFile(event.dataTransfer.files[0]);
    else $("error").textContent = "Drop one file at a time.";
  });
}
introduce();
