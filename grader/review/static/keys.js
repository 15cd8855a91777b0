// Marking from the keyboard. Every control also works without this script.
const form = document.getElementById("marking");
const { score, text } = form.elements;
const criteria = [...form.querySelectorAll("[name=rubric]")];

function tickAll(ticked) {
  criteria.forEach((criterion) => (criterion.checked = ticked));
  score.value = ticked ? Number(form.dataset.points) : 0;
}

form.addEventListener("click", ({ target }) => {
  const saved = target.closest("[data-comment]");
  if (saved) text.value = `${text.value.trim()} ${saved.dataset.comment}`.trim();
  if (criteria.includes(target)) {
    const earned = criteria.filter((c) => c.checked).reduce((sum, c) => sum + Number(c.dataset.points), 0);
    score.value = Number(Math.max(0, Math.min(earned, form.dataset.points)).toFixed(4));
  }
});

document.addEventListener("keydown", (event) => {
  const typing = event.target === score || event.target === text;
  const control = [...form.querySelectorAll("[data-key]")].find((element) => element.dataset.key === event.key);
  if (event.isComposing || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter" && !event.shiftKey && !event.target.closest("a, button, summary")) form.requestSubmit();
  else if (event.key === "Escape") event.target.blur();
  else if (typing) return;
  else if (event.key === "f" || event.key === "0") tickAll(event.key === "f");
  else if (control === score) score.focus(), score.select();
  else if (control === text) text.focus();
  else if (control) control.click();
  else return;
  event.preventDefault();
});
