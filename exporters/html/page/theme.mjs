import { byId } from './dom.mjs';

const themeKey = 'loopscope-theme';

/** Storage throws in a sandboxed frame, and where the reader has blocked it. */
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

/** Follows the system until the button says otherwise, and remembers what it said. */
export function followTheme(onChange) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  let choice = withStorage((storage) => storage.getItem(themeKey));
  const isDark = () => choice === 'dark' || (choice !== 'light' && system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    byId('theme').textContent = isDark() ? 'Light theme' : 'Dark theme';
    onChange();
  };
  system.onchange = apply;
  byId('theme').onclick = () => {
    choice = isDark() ? 'light' : 'dark';
    withStorage((storage) => storage.setItem(themeKey, choice));
    apply();
  };
  apply();
}
