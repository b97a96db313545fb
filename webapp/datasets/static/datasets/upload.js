// Uploads chosen or dropped files as one stream, in batches, any of which may be sent again.
const BATCH_BYTES = 8 << 20;
const BATCH_FILES = 500;
const WAITS = [0.3, 1, 2, 5, 10, 20]; // seconds before each further try

const form = document.getElementById("upload");
const element = (name) => document.getElementById(`upload-${name}`);
let busy = false;

function show(text, share) {
  const panel = element("progress");
  panel.hidden = false;
  panel.querySelector("[role=status]").textContent = text;
  if (share !== undefined) panel.querySelector("progress").value = share;
}

async function pause(tries) {
  if (tries < WAITS.length) {
    show("The connection dropped. Trying again…");
    return new Promise((resolve) => setTimeout(resolve, 1000 * WAITS[tries]));
  }
  show("The server does not answer. What has arrived is kept.");
  element("resume").hidden = false;
  await new Promise((resolve) => (element("resume").onclick = resolve));
  element("resume").hidden = true;
}

async function post(url, body) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  for (let tries = 0; ; tries++) {
    const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
    if (response?.redirected) throw new Error("You have been signed out. Sign in and upload again.");
    const answer = await response?.json().catch(() => null);
    if (answer?.error) throw new Error(answer.error);
    if (answer) return answer;
    if (response?.status >= 400 && response.status < 500) throw new Error(`The server refused the upload (${response.status}).`);
    await pause(tries);
  }
}

// The stream's bytes from `offset` on, as far as one batch goes.
async function batchAt(files, offset) {
  const slices = [];
  let start = 0;
  for (const { name, file } of files) {
    const end = start + file.size;
    if (file.size && end > offset) {
      const slice = file.slice(Math.max(offset - start, 0), offset + BATCH_BYTES - start);
      slices.push(slice.arrayBuffer().catch(() => Promise.reject(new Error(`${name} cannot be read.`))));
    }
    start = end;
    if (start >= offset + BATCH_BYTES || slices.length === BATCH_FILES) break;
  }
  return new Blob(await Promise.all(slices), { type: "application/octet-stream" });
}

async function send(files) {
  const fields = new FormData(form);
  fields.set("manifest", new Blob([JSON.stringify(files.map(({ name, file }) => [name, file.size]))]));
  const urls = await post(form.action, fields);
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  const count = `${files.length.toLocaleString()} file${files.length === 1 ? "" : "s"}`;
  for (let received = 0; received < total; ) {
    show(`Uploading ${count}: ${(received / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`, received / total);
    ({ received } = await post(`${urls.send}?offset=${received}`, await batchAt(files, received)));
  }
  return (await post(urls.start)).page;
}

async function upload(listFiles) {
  if (busy || !form.reportValidity()) return;
  busy = true;
  element("error").hidden = true;
  show("Listing the files…", 0);
  element("progress").scrollIntoView({ block: "nearest" });
  try {
    const page = await send(await listFiles());
    busy = false;
    location.assign(page);
  } catch (error) {
    busy = false;
    element("progress").hidden = true;
    Object.assign(element("error"), { textContent: error.message, hidden: false });
  }
}

async function filesIn(entry) {
  if (entry.isFile) return [{ name: entry.fullPath, file: await new Promise((...settle) => entry.file(...settle)) }];
  const reader = entry.createReader();
  const found = [];
  // A reader gives a hundred entries at a time, and then none.
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    found.push(await Promise.all(some.map(filesIn)));
  }
  return found.flat(2);
}

const named = (file) => ({ name: file.webkitRelativePath || file.name, file });

function onDrop(event) {
  event.preventDefault();
  // The items must be taken now: they are gone once this handler returns.
  const lists = [...event.dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [named(item.getAsFile())]));
  if (lists.length) upload(async () => (await Promise.all(lists)).flat());
}

if (form) {
  const highlight = (on) => form.querySelector(".dropzone").classList.toggle("over", on);
  for (const input of form.querySelectorAll("[type=file]")) {
    input.addEventListener("change", () => {
      const files = [...input.files].map(named);
      input.value = "";
      upload(() => files);
    });
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("dragover", (event) => (event.preventDefault(), highlight(true)));
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => (highlight(false), onDrop(event)));
  addEventListener("beforeunload", (event) => busy && event.preventDefault());
}
