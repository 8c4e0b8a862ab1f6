// The verdict, the list of findings, and the one that is selected.
import { foldTrunk, trunkOf, unpackCalls, unpackFunctions } from './calls.mjs';
import { byId, element, legend, onKeys } from './dom.mjs';
import { FlameGraph, ownerColours } from './flame.mjs';
import { statementNode, statementsOf } from './prose.mjs';
import { counted, durationText, timeText } from './words.mjs';

const callersInView = 240; // pixels
const shortestFold = 4;

const currentCall = () => byId('finding').querySelector('.call[tabindex="0"]');
const actionButton = (text, onclick) => element('button', { type: 'button', onclick }, text);

function timelineButton(finding, view) {
  return actionButton('Show in timeline', () => {
    view.visit(finding);
    byId('timeline').focus();
  });
}

function flameButton(finding, view) {
  return actionButton('Flame graph', () => {
    view.select(finding);
    byId('findings').scrollIntoView();
    currentCall().focus();
  });
}

export function showVerdict(paragraphs, findings, view) {
  for (const statement of statementsOf(paragraphs)) {
    const finding = findings.find(({ id }) => id === statement.about);
    const buttons = finding ? [timelineButton(finding, view)] : [];
    if (finding?.calls.length > 0) buttons.push(flameButton(finding, view));
    byId('verdict').append(statementNode(statement, ...buttons));
  }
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

function listEntry(finding, view) {
  const when = `at ${timeText(finding.start, Math.max(finding.length / 100, 1e6))}`;
  return element('div', { role: 'option', onclick: () => view.visit(finding) },
    element('strong', {}, `${finding.isSlowStart ? 'slow start' : finding.title}, ${finding.isEstimate ? '~' : ''}${durationText(finding.length)}`),
    element('small', {}, finding.blame ? `${when}, ${finding.blame}` : when));
}

function markSelected(entries, place) {
  entries.forEach((entry, index) => Object.assign(entry, { ariaSelected: index === place, tabIndex: index === place ? 0 : -1 }));
  const [list, entry] = [byId('finding-list'), entries[place]];
  if (list.contains(document.activeElement)) entry.focus();
  else list.scrollTop += entry.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 3;
}

/** `items` come with the most important first. */
export function showFindings({ items, functions: table, paragraphs, leftOut }, view) {
  byId('findings').hidden = items.length === 0;
  if (items.length === 0) return;
  const functions = unpackFunctions(table);
  const rest = leftOut > 0 ? `; no room for ${leftOut} more` : '';
  byId('findings-count').textContent = `${items.length}, the worst of each fault first${rest}`;
  const entries = items.map((finding) => listEntry(finding, view));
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
    byId('finding').replaceChildren(statementNode(statement, timelineButton(finding, view)), ...flameNodes(finding, functions));
    byId('finding').querySelector('.flame')?.scrollTo(0, currentCall().offsetTop - callersInView);
    markSelected(entries, items.indexOf(finding));
  });
  view.select(items[0]);
}
