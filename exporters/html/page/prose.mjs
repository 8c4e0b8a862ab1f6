// The paragraphs of the text report, as cards.
import { element } from './dom.mjs';

/** A label that starts with a space adds to the paragraph before it. */
export function statementsOf(paragraphs) {
  const statements = [];
  for (const paragraph of paragraphs) {
    if (paragraph.label.startsWith(' ')) statements.at(-1).rows.push(paragraph);
    else statements.push({ ...paragraph, rows: [] });
  }
  return statements;
}

function rowNodes({ label, tone, body }) {
  const name = label.trim();
  const isPlace = ['Where', 'Code', ''].includes(name);
  return [element('dt', { className: tone === 'good' ? tone : '' }, name), element('dd', { className: isPlace ? 'where' : '' }, body)];
}

/** `buttons` go at the end of its first line, or under it where that is narrow. */
export function statementNode({ label, tone, body, rows }, ...buttons) {
  const word = element('span', { className: 'label' }, label.replace(/: $/, ''));
  const head = element('div', { className: 'head' }, element('p', {}, word, ' ', body));
  if (buttons.length > 0) head.append(element('div', { className: 'actions' }, ...buttons));
  const node = element('article', { className: `statement ${tone}` }, head);
  if (rows.length > 0) node.append(element('dl', {}, ...rows.flatMap(rowNodes)));
  return node;
}
