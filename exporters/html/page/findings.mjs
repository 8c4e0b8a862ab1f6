// The verdict, the list of findings, and the one that is selected.
import { foldTrunk, trunkOf, unpackCalls, unpackFunctions } from './calls.mjs';
import { byId, element, legend, onKeys } from './dom.mjs';
import { FlameGraph, ownerColours } from './flame.mjs';
import { statementNode, statementsOf } from './prose.mjs';
import { findingName } from './rows.mjs';
import { counted, durationText } from './words.mjs';

const callersInView = 240; // pixels
const shortestFold = 4;

const currentCall = () => byId('finding').querySelector('.call[tabindex="0"]');
const actionButton = (text, onclick) => element('button', { type: 'button', onclick }, text);

const timelineButton = (finding, timeline) => actionButton('Show in timeline', () => timeline.visit(finding));

function goToFinding() {
  byId('findings').scrollIntoView();
  byId('finding').focus({ preventScroll: true });
}

function detailsButton(finding, view) {
  return actionButton('Details', () => {
    view.select(finding);
    goToFinding();
  });
}

function flameButton(finding, view) {
  return actionButton('Flame graph', () => {
    view.select(finding);
    goToFinding();
    byId('finding').querySelector('.call-detail').scrollIntoView({ block: 'nearest' });
    currentCall().focus();
  });
}

function verdictButtons({ label, about, rows }, findings, timeline) {
  const finding = findings.find(({ id }) => id === about);
  if (!finding) return label.startsWith('Also') && findings.length > 0 ? [actionButton('All findings', goToFinding)] : [];
  const buttons = [timelineButton(finding, timeline)];
  if (rows.length === 0) buttons.push(detailsButton(finding, timeline.view));
  else if (finding.calls.length > 0) buttons.push(flameButton(finding, timeline.view));
  return buttons;
}

export function showVerdict(paragraphs, findings, timeline) {
  for (const statement of statementsOf(paragraphs))
    byId('verdict').append(statementNode(statement, ...verdictButtons(statement, findings, timeline)));
}

/** Such as "at 1.15 s, 02:14:07.312 UTC". */
function startText({ start, heldBefore }, clock) {
  const timeOfDay = clock.text(start - (heldBefore ?? 0));
  if (heldBefore !== null) return timeOfDay ? `began by ${timeOfDay}` : 'began before tracing did';
  return [`at ${durationText(start)}`, timeOfDay].filter(Boolean).join(', ');
}

/** Names the selected finding at the timeline, from where its words are out of sight. */
export function showSelected({ view, clock }) {
  view.addEventListener('finding', () => {
    const { finding } = view;
    byId('selected').hidden = false;
    byId('selected').replaceChildren(
      element('strong', {}, findingName(finding)),
      element('small', {}, [startText(finding, clock), finding.blame].filter(Boolean).join(', ')),
      detailsButton(finding, view));
  });
}

function flameNodes(finding, functions) {
  if (finding.calls.length === 0) return [element('p', { className: 'hint' }, 'The recording has no stacks for this finding.')];
  const isCulprit = ({ id }) => id === finding.culprit;
  const graph = new FlameGraph({
    weightText: finding.isPool ? (jobs) => counted(jobs, 'job') : durationText,
    hasSelf: !finding.isPool,
    classOf: (call) => (isCulprit(call) ? 'culprit' : ''),
  });
  const root = unpackCalls(finding.calls, functions);
  const trunk = trunkOf(root);
  const unfold = actionButton(`Show ${counted(trunk.length, 'runtime caller')}`, () => {
    unfold.hidden = true;
    graph.show(unpackCalls(finding.calls, functions));
    graph.zoomTo(graph.root);
  });
  unfold.hidden = trunk.length < shortestFold;
  if (!unfold.hidden) foldTrunk(root, trunk);
  graph.show(root, isCulprit);

  const title = finding.isPool ? 'Where the jobs came from' : 'Where the sampled time went';
  const key = legend([...ownerColours, ['culprit', 'var(--bad)']]);
  return [element('div', { className: 'bar' }, element('h3', {}, title), unfold, key), ...graph.nodes(title)];
}

function listEntry(finding, { view, clock }) {
  return element('div', { role: 'option', onclick: () => view.visit(finding) },
    element('strong', {}, findingName(finding)),
    element('small', {}, startText(finding, clock)),
    element('small', {}, finding.blame));
}

function markSelected(entries, place) {
  entries.forEach((entry, index) => Object.assign(entry, { ariaSelected: index === place, tabIndex: index === place ? 0 : -1 }));
  const [list, entry] = [byId('finding-list'), entries[place]];
  if (list.contains(document.activeElement)) entry.focus();
  else list.scrollTop += entry.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 3;
}

/** `items` come with the most important first. */
export function showFindings({ items, functions: table, paragraphs, leftOut }, timeline) {
  const { view } = timeline;
  byId('findings').hidden = items.length === 0;
  if (items.length === 0) return;
  const functions = unpackFunctions(table);
  const rest = leftOut > 0 ? `; no room for ${leftOut} more` : '';
  byId('findings-count').textContent = `${items.length}, the worst of each fault first${rest}`;
  const entries = items.map((finding) => listEntry(finding, timeline));
  byId('finding-list').append(...entries);

  const visit = (place) => items[place] && view.visit(items[place]);
  onKeys(byId('finding-list'), {
    arrowdown: () => visit(items.indexOf(view.finding) + 1),
    arrowup: () => visit(items.indexOf(view.finding) - 1),
    home: () => visit(0),
    end: () => visit(items.length - 1),
  });
  view.addEventListener('finding', () => {
    const { finding } = view;
    const [statement] = statementsOf(finding.words.map((number) => paragraphs[number]));
    byId('finding').replaceChildren(statementNode(statement, timelineButton(finding, timeline)), ...flameNodes(finding, functions));
    byId('finding').querySelector('.flame')?.scrollTo(0, currentCall().offsetTop - callersInView);
    markSelected(entries, items.indexOf(finding));
  });
}
