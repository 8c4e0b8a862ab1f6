export const byId = (id) => document.getElementById(id);

/** Children that are strings become text nodes: nothing from a recording is ever parsed as markup. */
export function element(tag, { style = {}, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

export const swatch = (colour) => element('span', { className: 'swatch', style: { background: colour } });

/** `entries` are pairs of a name and a colour. */
export function legend(entries) {
  const items = entries.map(([name, colour]) => element('span', {}, swatch(colour), name));
  return element('div', { className: 'legend' }, ...items);
}

export function group(title, subtitle, properties) {
  const summary = element('summary', {}, title, element('span', { className: 'faint' }, subtitle));
  return element('details', properties, summary);
}

/** `actions` maps a key, in lower case, to what it does. */
export function onKeys(node, actions) {
  node.addEventListener('keydown', (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
