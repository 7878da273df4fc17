// The little of the DOM that pages touch. TypeScript's own DOM types are global, and would redefine `fetch` and the
// timers for all the server's code.

export interface DomNode {
  readonly nodeName: string;
  nodeValue: string | null;
}

export interface DomElement extends DomNode {
  readonly namespaceURI: string;
  readonly childNodes: ArrayLike<DomNode>;
  readonly style: { cssText: string };
  appendChild(child: DomNode): void;
  replaceChild(next: DomNode, previous: DomNode): void;
  removeChild(child: DomNode): void;
  getAttribute(name: string): string | null;
  getAttributeNames(): string[];
  setAttribute(name: string, value: string): void;
  removeAttribute(name: string): void;
}

export interface DomDocument {
  readonly body: DomElement;
  readonly hidden: boolean;
  readonly location: { readonly origin: string; readonly pathname: string };
  createTextNode(text: string): DomNode;
  createElementNS(namespace: string, name: string): DomElement;
}
