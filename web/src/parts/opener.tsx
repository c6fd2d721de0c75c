import type { ComponentChildren } from "preact";
import { amend } from "../route";

/** Opens and closes a row's details. The address names the one that is open. */
export const Opener = ({ id, open, children }: { id: string; open: boolean; children: ComponentChildren }) => (
  <button type="button" class="opener" data-row aria-expanded={open} onClick={() => amend({ open: open ? "" : id })}>
    {children}
  </button>
);
