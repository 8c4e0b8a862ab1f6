import { byId, element, group } from './dom.mjs';
import { glossOf } from './glossary.mjs';
import { phaseColours } from './rows.mjs';
import { counted } from './words.mjs';

const openSections = 4;

/** A narrow screen has no room for columns, so there each cell shows its own `head`. */
function cellNode(value, rowName, head) {
  if (typeof value === 'string') {
    const cell = element('td', { className: value === '-' ? 'unmeasured' : '' }, value);
    cell.dataset.head = head;
    return cell;
  }
  const style = { width: `${100 * value}%`, background: phaseColours.get(rowName) ?? (rowName === 'poll_wait' ? 'var(--line)' : 'var(--accent)') };
  return element('td', { className: 'meter' }, element('div', { className: 'share' }, element('div', { style })));
}

function tableNode({ heads, rows }) {
  const head = element('tr', {}, ...heads.map((text) => element('th', { scope: 'col' }, text)));
  const body = rows.map(([name, ...cells]) => element('tr', {},
    element('th', { scope: 'row' }, name, element('small', {}, glossOf(heads[0], name))),
    ...cells.map((cell, index) => cellNode(cell, name, heads[index + 1]))));
  return element('table', {}, element('thead', {}, head), element('tbody', {}, ...body));
}

export function showTables({ sections, leftOut }) {
  sections.forEach(({ title, subtitle, tables, hint }, index) => {
    const section = group(title, subtitle, { className: 'card', open: index < openSections });
    const nodes = tables.filter(({ rows }) => rows.length > 0).map(tableNode);
    if (nodes.length > 0) section.append(element('div', { className: 'tables' }, ...nodes));
    else section.append(element('p', { className: 'hint' }, 'Nothing more was measured.'));
    if (hint) section.append(element('p', { className: 'hint' }, hint));
    byId('figures').append(section);
  });
  const rest = leftOut > 0 ? ` The JSON report has ${counted(leftOut, 'more table')}.` : '';
  byId('figures').append(element('p', { className: 'hint' }, `A - marks a figure that was not measured.${rest}`));
}
