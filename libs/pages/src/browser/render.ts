import type { DomDocument, DomElement, DomNode } from './dom.js';
import { type Attributes, flatten, type Tag, type View } from './view.js';

declare const document: DomDocument;

/** Changes only what differs, so that selected text, focus, scrolling and open `details` survive an update. */
export function render(parent: DomElement, view: View): void {
  const wanted = flatten(view);
  const present = Array.from(parent.childNodes);
  wanted.forEach((child, i) => {
    const existing = present[i];
    const name = typeof child === 'string' ? '#text' : child.name;
    const node = existing?.nodeName.toLowerCase() === name ? existing : createNode(parent, child);
    if (!existing) parent.appendChild(node);
    else if (existing !== node) parent.replaceChild(node, existing);
    updateNode(node, child);
  });
  for (const surplus of present.slice(wanted.length)) parent.removeChild(surplus);
}

function createNode(parent: DomElement, view: Tag | string): DomNode {
  if (typeof view === 'string') return document.createTextNode('');
  return document.createElementNS(view.name === 'svg' ? 'http://www.w3.org/2000/svg' : parent.namespaceURI, view.name);
}

function updateNode(node: DomNode, view: Tag | string): void {
  if (typeof view !== 'string') {
    updateAttributes(node as DomElement, view.attributes);
    render(node as DomElement, view.children);
  } else if (node.nodeValue !== view) {
    node.nodeValue = view;
  }
}

function updateAttributes(element: DomElement, attributes: Attributes): void {
  // `open` belongs to the reader.
  const names = new Set([...element.getAttributeNames().filter((name) => name !== 'open'), ...Object.keys(attributes)]);
  for (const name of names) {
    const value = attributes[name] ?? false;
    const isForeignLink = name === 'href' && !/^(https?:\/\/|#)/i.test(String(value));
    if (value === false || isForeignLink) element.removeAttribute(name);
    // The policy forbids the attribute, but not the property.
    else if (name === 'style') element.style.cssText = String(value);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
}
