// Keys that work in every view. The footer lists them.

function moveAmongRows(step: number) {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const focused = rows.indexOf(document.activeElement as HTMLElement);
  const next = focused < 0 ? rows.find((row) => row.getBoundingClientRect().top >= 0) : rows[focused + step];
  next?.focus();
}

export function onKey(event: KeyboardEvent) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) {
    if (event.key === "Escape") document.querySelector("main")?.focus({ preventScroll: true });
    return;
  }
  if (event.key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
  else if (event.key === "j") moveAmongRows(1);
  else if (event.key === "k") moveAmongRows(-1);
  else if (/^[1-4]$/.test(event.key)) document.querySelectorAll<HTMLElement>("nav a")[Number(event.key) - 1]?.click();
  else return;
  event.preventDefault();
}
