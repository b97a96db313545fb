// Filters apply at once, a parameter joins the sweep on a click, and polling waits for the reader.
document.addEventListener("change", ({ target }) => {
  target.closest("form[data-submit-on-change]")?.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  const line = target.closest("[data-line]")?.dataset.line;
  if (!line) return;
  const box = target.closest("form").elements.vary;
  box.value = [box.value.trim(), `${line}, `].filter(Boolean).join("\n");
  box.focus();
  box.dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.target.matches("[data-polls]:has(input:checked)")) event.preventDefault();
});
