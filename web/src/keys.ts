// Keys that work in every view, and the place that they act on. The footer lists them.

const all = (selector: string) => [...document.querySelectorAll<HTMLElement>(selector)];

/** The stops of j and k. */
export const allRows = () => all("main [data-row]");
export const focusMain = () => document.querySelector("main")?.focus({ preventScroll: true });
export const rowsBefore = (element: Element) =>
  allRows().filter((row) => row.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING).length;

/** The row that has taken the place of one that is gone. */
export const rowAt = (index: number) => allRows()[index] ?? allRows().at(-1);

const labelOf = (element: Element) => element.getAttribute("href") ?? element.textContent;
const alike = (label: string | null) => all("main :is(a, button)").filter((each) => labelOf(each) === label);

/** A way to find the focused link or button again once its view has been drawn anew. */
export function markFocus(): (() => HTMLElement | undefined) | undefined {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || !focused.matches("main :is(a, button)")) return undefined;
  const label = labelOf(focused);
  const [nth, index] = [alike(label).indexOf(focused), rowsBefore(focused)];
  return () => alike(label)[nth] ?? alike(label)[0] ?? rowAt(index);
}

function moveAmongRows(step: number) {
  const rows = allRows();
  const focused = rows.indexOf(document.activeElement as HTMLElement);
  const next = focused < 0 ? rows.find((row) => row.getBoundingClientRect().top >= 0) : rows[focused + step];
  next?.focus();
}

export function onKey(event: KeyboardEvent) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) {
    if (event.key === "Escape") focusMain();
    return;
  }
  if (event.key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
  else if (event.key === "j") moveAmongRows(1);
  else if (event.key === "k") moveAmongRows(-1);
  else if (/^[1-4]$/.test(event.key)) all("nav a")[Number(event.key) - 1]?.click();
  else return;
  event.preventDefault();
}
