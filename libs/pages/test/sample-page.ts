import { card, disclosure, h, plot, shareBar, showLive } from 'nest-cloud-kubernetes/pages/internal';

export interface Sample {
  items: string[];
  link?: string;
}

void showLive<Sample>({
  source: 'data',
  intervalMs: 20,
  view: ({ items, link }) => ({
    title: 'Sample',
    content: card(
      'Items',
      h('a', { href: link, title: items[0] }, 'link'),
      disclosure('More', 'hidden at first'),
      shareBar(0.5),
      plot([0, 1, 2], { label: 'Trend' }),
      h(
        'ul',
        {},
        items.map((item) => h('li', {}, item)),
      ),
    ),
  }),
});
