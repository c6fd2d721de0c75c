import { Component, type ComponentChildren } from "preact";

interface Place {
  focused: Element | null;
  anchors: [Element, number][];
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
    return { focused, anchors };
  }

  componentDidUpdate(_props: unknown, _state: unknown, { focused, anchors }: Place) {
    if (focused instanceof HTMLElement && document.activeElement === document.body) {
      focused.focus({ preventScroll: true });
    }
    const shifts = anchors
      .filter(([row]) => row.isConnected)
      .map(([row, top]) => row.getBoundingClientRect().top - top);
    // A row that moves off by itself is not followed.
    const shift = shifts.find((each, index) => shifts.slice(index + 1).some((other) => Math.abs(other - each) < 1));
    scrollBy(0, shift ?? shifts[0] ?? 0);
  }

  render() {
    return this.props.children;
  }
}
