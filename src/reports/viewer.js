// @ts-check
// A click on a picture enlarges it. The model's other pictures then appear in the same spot, so that changes stand out.
const dialog = document.body.appendChild(document.createElement("dialog"));
const toolbar = dialog.appendChild(Object.assign(document.createElement("form"), { method: "dialog" }));
const enlarged = dialog.appendChild(new Image());

/** @type {(pictures: HTMLImageElement[], first: number) => void} */
const openViewer = (pictures, first) => {
  let current = first;
  const tabs = pictures.map((picture, index) =>
    Object.assign(document.createElement("button"), { type: "button", textContent: picture.alt, onclick: () => show(index) }));

  /** @type {(index: number) => void} */
  const show = (index) => {
    current = (index + pictures.length) % pictures.length;
    enlarged.src = pictures[current].src;
    enlarged.alt = pictures[current].alt;
    for (const tab of tabs) tab.ariaPressed = String(tab === tabs[current]);
    tabs[current].focus();
  };

  toolbar.replaceChildren(...tabs, Object.assign(document.createElement("button"), { textContent: "close" }));
  dialog.onkeydown = (event) => {
    if (event.key === "ArrowLeft") show(current - 1);
    if (event.key === "ArrowRight") show(current + 1);
  };
  dialog.showModal();
  show(first);
};

for (const grid of document.querySelectorAll(".pictures")) {
  const pictures = [...grid.querySelectorAll("img")];
  for (const [index, button] of grid.querySelectorAll("button").entries()) {
    button.addEventListener("click", () => openViewer(pictures, index));
  }
}

// Only a click on the backdrop has the dialog itself as its target.
dialog.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
});
