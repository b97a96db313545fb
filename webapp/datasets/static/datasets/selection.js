// Selecting images in a gallery: a click, a shift-click for a range, or the whole page.
for (const form of document.querySelectorAll("[data-submit-on-change]")) {
  form.addEventListener("change", () => form.requestSubmit());
}

const form = document.querySelector("[data-selection]:has([data-actions])");
if (form) {
  const boxes = [...form.querySelectorAll("[name=image]")];
  const wholePage = form.querySelector("[data-select-page]");
  let anchor = 0;

  const show = () => {
    const everything = form.elements.everything?.checked;
    const count = boxes.filter((box) => box.checked).length;
    form.querySelector("[data-count]").textContent = count && !everything ? `${count} selected` : "Select this page";
    form.querySelector("[data-actions]").disabled = !count && !everything;
    wholePage.checked = count === boxes.length;
    wholePage.indeterminate = count > 0 && count < boxes.length;
  };

  form.addEventListener("click", ({ target, shiftKey }) => {
    const index = boxes.indexOf(target);
    if (target === wholePage) {
      for (const box of boxes) box.checked = target.checked;
    } else if (index >= 0) {
      const range = shiftKey ? boxes.slice(Math.min(anchor, index), Math.max(anchor, index) + 1) : [];
      for (const box of range) box.checked = target.checked;
      anchor = index;
    }
    if (target.type === "checkbox") show();
  });
  show();
}
