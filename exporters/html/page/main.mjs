import { Address } from './address.mjs';
import { Clock } from './clock.mjs';
import { byId } from './dom.mjs';
import { showFindings, showSelected, showVerdict } from './findings.mjs';
import { ProfileSection } from './profile.mjs';
import { showTables } from './tables.mjs';
import { followTheme } from './theme.mjs';
import { Timeline } from './timeline.mjs';
import { View } from './view.mjs';

function showHeader({ command, verdict }, clock) {
  byId('command').textContent = command;
  document.title = `${verdict[0].label}${command || 'loopscope report'}`;
  const start = clock.datedText(0);
  byId('recorded').textContent = start && `recorded from ${start}`;
}

function main() {
  const data = JSON.parse(byId('data').textContent);
  const { items } = data.findings;
  const view = new View(data.timeline.from, data.timeline.to);
  const clock = new Clock(data.clock);
  byId('report').hidden = false;
  showHeader(data, clock);
  const timeline = new Timeline(data.timeline, [...items].sort((a, b) => a.start - b.start), view, clock);
  showVerdict(data.verdict, items, timeline);
  showSelected(timeline);
  showFindings(data.findings, timeline);
  new ProfileSection(data.profile, view);
  showTables(data.tables);
  followTheme(() => timeline.draw());
  byId('plain').hidden = true;
  if (new Address(view, items).isLink) timeline.reveal();
}

main();
