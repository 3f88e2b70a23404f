const slider = document.getElementById("moment");
const captions = JSON.parse(slider.dataset.captions);
const pieces = [];
for (const mark of document.querySelectorAll("[data-growth]")) {
  const text = mark.textContent;
  let start = 0;
  mark.textContent = "";
  for (const [length, moment] of JSON.parse(mark.dataset.growth)) {
    const piece = mark.appendChild(document.createElement("span"));
    piece.textContent = text.slice(start, (start += length));
    pieces.push([piece, moment]);
  }
}
function show() {
  for (const [piece, moment] of pieces) piece.hidden = moment > +slider.value;
  document.getElementById("caption").textContent = captions[slider.value];
  slider.setAttribute("aria-valuetext", captions[slider.value]);
}
slider.addEventListener("input", show);
slider.parentElement.hidden = false;
show();
