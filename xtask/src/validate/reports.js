// Measures a report as the browser drew it, and appends the findings as JSON.
(() => {
  const found = { plots: 0, saved: 0, outside: [], overlapping: [], repeated: [], broken: [], foreign: [] };
  // Downloads are caught as text, since the page is read back as soon as it has loaded.
  const files = [];
  window.Blob = function (parts) { files.push(parts.join("")); };
  URL.createObjectURL = () => "";
  HTMLAnchorElement.prototype.click = () => {};

  for (const figure of document.querySelectorAll("figure")) {
    const plot = figure.querySelector("svg");
    const frame = plot.getBoundingClientRect();
    const texts = [...plot.querySelectorAll("text")].filter((text) => text.textContent);
    const boxes = texts.map((text) => text.getBoundingClientRect());
    const overlap = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    boxes.forEach((box, at) => {
      const words = texts[at].textContent;
      const margins = [box.left - frame.left, frame.right - box.right, box.top - frame.top, frame.bottom - box.bottom];
      if (Math.min(...margins) < -1) found.outside.push(words);
      if (boxes.slice(0, at).some((other) => overlap(box, other))) found.overlapping.push(words);
      // A tick's text follows its grid line.
      const before = texts[at].previousElementSibling?.previousElementSibling;
      if (before === texts[at - 1] && before?.textContent === words) found.repeated.push(words);
    });
    if (plot.querySelector("[d*=NaN], [d*=inf]")) found.broken.push(plot.firstChild.textContent);
    figure.querySelector("button").click();
    found.plots += 1;
  }
  for (const file of files) {
    const saved = new DOMParser().parseFromString(file, "image/svg+xml");
    if (!saved.querySelector("parsererror") && saved.querySelector("svg path")) found.saved += 1;
  }
  found.scrolling = [...document.querySelectorAll(".table")]
    .filter((table) => table.scrollWidth > table.clientWidth)
    .map((table) => table.querySelector("th").textContent);
  found.foreign = [...document.querySelectorAll("[src], [href], [onerror]")].map((element) => element.tagName);
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(found);
})();
