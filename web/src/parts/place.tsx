import { Component, type ComponentChildren } from "preact";
import { focusMain, rowAt, rowsBefore } from "../keys";

interface Place {
  focused: Element | null;
  /** How many rows come before the focus. */
  index: number;
  anchors: [Element, number][];
}

/** A button that shows more rows hands the focus to the first of them, and a row that goes to the next. */
function keepFocus(focused: HTMLElement, index: number) {
  const hasGrown = focused.matches(".rest button") && rowsBefore(focused) > index;
  if (document.activeElement !== document.body && !hasGrown) return;
  const next = focused.isConnected && !hasGrown ? focused : rowAt(index);
  if (next) next.focus({ preventScroll: true });
  else focusMain();
}

/**
 * Keeps the row that is being read where it is on the screen, and keeps the focus, while rows come, go and move.
 * Browsers anchor to one row at most, and drop the focus of a row that moves.
 */
export class KeepPlace extends Component<{ children: ComponentChildren }> {
  getSnapshotBeforeUpdate(): Place {
    const focused = document.activeElement;
    const anchors: Place["anchors"] = [];
    // At the very top, what is new should come into sight.
    for (const row of scrollY > 0 ? document.querySelectorAll("main [data-place]") : []) {
      const { top, bottom } = row.getBoundingClientRect();
      if (top > innerHeight) break;
      if (bottom > 0) anchors[row.contains(focused) ? "unshift" : "push"]([row, top]);
    }
    return { focused, index: focused ? rowsBefore(focused) : 0, anchors };
  }

  componentDidUpdate(_props: unknown, _state: unknown, { focused, index, anchors }: Place) {
    const shifts = anchors
      .filter(([row]) => row.isConnected)
      .map(([row, top]) => row.getBoundingClientRect().top - top);
    // A row that moves off by itself is not followed.
    const shift = shifts.find((each, index) => shifts.slice(index + 1).some((other) => Math.abs(other - each) < 1));
    scrollBy(0, shift ?? shifts[0] ?? 0);
    if (focused instanceof HTMLElement && focused !== document.body) keepFocus(focused, index);
  }

  render() {
    return this.props.children;
  }
}
