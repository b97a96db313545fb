// Sends each chosen, dropped or pasted image on its own, so that its answer shows as it comes.
const panel = document.getElementById("classify");
const [notice, zone, input, template] = ["[role=alert]", ".dropzone", "input", "template"].map((selector) =>
  panel.querySelector(selector),
);

const post = (url, body) =>
  fetch(url, { method: "POST", body, headers: { "X-CSRFToken": document.body.dataset.csrf }, redirect: "manual" });

async function answerTo(file) {
  const body = new FormData();
  body.append("image", file);
  const response = await post(panel.dataset.url, body).catch(() => {
    throw new Error("It could not be sent: it is a folder, or the server does not answer.");
  });
  if (response.ok) return response.text();
  if (response.type === "opaqueredirect") throw new Error("You have been signed out. Reload the page.");
  const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(explained ? await response.text() : `The request failed: ${response.status} ${response.statusText}`);
}

async function fill(card, file) {
  try {
    htmx.swap(card, await answerTo(file), { swapStyle: "outerHTML" });
    notice.hidden = true;
  } catch ({ message }) {
    Object.assign(card.lastElementChild, { className: "notice error", textContent: message });
  }
}

let queue = Promise.resolve();

function classify(files) {
  const cards = [...files].map((file) => {
    const card = template.content.firstElementChild.cloneNode(true);
    card.firstElementChild.textContent = file.name;
    queue = queue.then(() => fill(card, file));
    return card;
  });
  document.getElementById("answers").prepend(...cards);
  if (cards.length) zone.scrollIntoView({ block: "nearest" });
}

input.addEventListener("change", () => {
  classify(input.files);
  input.value = "";
});
document.addEventListener("paste", ({ clipboardData }) => classify(clipboardData.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  classify(event.dataTransfer.files);
});

const warm = () => post(panel.dataset.warm).catch(() => {});
zone.addEventListener("pointerenter", warm, { once: true });
document.addEventListener("dragenter", warm, { once: true });
