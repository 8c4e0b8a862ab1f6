import { byId, element, group } from './dom.mjs';
import { phaseColours } from './rows.mjs';
import { counted } from './words.mjs';

const openSections = 4;

function cellNode(value, rowName) {
  if (typeof value === 'string') return element('td', {}, value);
  const style = { width: `${100 * value}%`, background: phaseColours.get(rowName) ?? (rowName === 'poll_wait' ? 'var(--line)' : 'var(--accent)') };
  return element('td', {}, element('div', { className: 'share' }, element('div', { style })));
}

function tableNode({ heads, rows }) {
  const head = element('tr', {}, ...heads.map((text) => element('th', { scope: 'col' }, text)));
  const body = rows.map(([name, ...cells]) =>
    element('tr', {}, element('th', { scope: 'row', title: name }, name), ...cells.map((cell) => cellNode(cell, name))));
  return element('table', {}, element('thead', {}, head), element('tbody', {}, ...body));
}

export function showTables({ sections, leftOut }) {
  sections.forEach(({ title, subtitle, tables, hint }, index) => {
    const section = group(title, subtitle, { className: 'card', open: index < openSections });
    section.append(element('div', { className: 'tables' }, ...tables.filter(({ rows }) => rows.length > 0).map(tableNode)));
    if (hint) section.append(element('p', { className: 'hint' }, hint));
    byId('figures').append(section);
  });
  const rest = leftOut > 0 ? ` The JSON report has ${counted(leftOut, 'more table')}.` : '';
  byId('figures').append(element('p', { className: 'hint' }, `~ marks an estimate, and - a figure that was not measured.${rest}`));
}
