import { effect, type Signal, signal } from "@preact/signals";

export type Theme = "light" | "dark";

/** A signal that is kept in the browser's storage, where the browser allows that. */
export function preference(name: string, initial: boolean): Signal<boolean>;
export function preference(name: string, initial: number): Signal<number>;
export function preference(name: string, initial: boolean | number): Signal<boolean | number> {
  const key = `traceglass:${name}`;
  const setting = signal(initial);
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
    if (typeof stored === typeof initial) setting.value = stored as typeof initial;
  } catch {
    // Storage is blocked or holds something else: start from the default.
  }
  effect(() => {
    const { value } = setting;
    try {
      if (value === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      // The choice then lasts as long as the page.
    }
  });
  return setting;
}

/** The system's theme, unless the user chose the other. Choosing it again follows it again. */
export function themePreference(): Signal<Theme> {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = (): Theme => (system.matches ? "dark" : "light");
  const forced = { light: preference("light", false), dark: preference("dark", false) };
  const chosen = () => (forced.dark.peek() ? "dark" : forced.light.peek() ? "light" : null);
  const theme = signal(chosen() ?? systemTheme());
  system.addEventListener("change", () => (theme.value = chosen() ?? systemTheme()));
  effect(() => {
    const override = theme.value === systemTheme() ? null : theme.value;
    forced.light.value = override === "light";
    forced.dark.value = override === "dark";
    document.documentElement.dataset.theme = theme.value;
  });
  return theme;
}
