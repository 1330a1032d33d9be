// widgets/scripts.py puts this before each component. Every text goes in as a text node.

function element(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}
