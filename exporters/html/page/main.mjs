import { byId } from './dom.mjs';
import { showFindings, showVerdict } from './findings.mjs';
import { ProfileSection } from './profile.mjs';
import { showTables } from './tables.mjs';
import { Timeline } from './timeline.mjs';
import { View } from './view.mjs';

function showHeader({ command, startedUnixMs, verdict }) {
  byId('command').textContent = command;
  document.title = `${verdict[0].label}${command || 'loopscope report'}`;
  if (startedUnixMs > 0)
    byId('recorded').textContent = `recorded ${new Date(startedUnixMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** Follows the system, until the button says otherwise. */
function followTheme(onChange) {
  const { dataset } = document.documentElement;
  const setDark = (isDark) => {
    dataset.theme = isDark ? 'dark' : 'light';
    byId('theme').textContent = isDark ? 'Light theme' : 'Dark theme';
    onChange();
  };
  const system = matchMedia('(prefers-color-scheme: dark)');
  system.onchange = () => setDark(system.matches);
  byId('theme').onclick = () => setDark(dataset.theme !== 'dark');
  setDark(system.matches);
}

function main() {
  const data = JSON.parse(byId('data').textContent);
  const view = new View(data.timeline.from, data.timeline.to);
  byId('report').hidden = false;
  showHeader(data);
  showVerdict(data.verdict, data.findings.items, view);
  showFindings(data.findings, view);
  new ProfileSection(data.profile, view);
  showTables(data.tables);
  const timeline = new Timeline(data.timeline, [...data.findings.items].sort((a, b) => a.start - b.start), view);
  followTheme(() => timeline.draw());
  byId('plain').hidden = true;
}

main();
