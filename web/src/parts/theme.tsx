// Light or dark: as the system has it, until the reader chooses the other.
const THEME = "podstall-theme";

export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function restoreTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

function toggle() {
  if (localStorage.getItem(THEME)) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, systemIsDark.matches ? "light" : "dark");
  restoreTheme();
  dispatchEvent(new Event("theme"));
}

export const ThemeButton = () => (
  <button type="button" class="theme" onClick={toggle} title="Light or dark" aria-label="Light or dark">
    <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
      <circle cx="8" cy="8" r="6.25" fill="none" stroke="currentColor" stroke-width="1.5" />
      <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
    </svg>
  </button>
);
