// The entry point of the console's first screen, which lists the fleets. Each fleet's own page is at fleets/ID/.

import {getJSON} from '../api.js';
import {h} from '../dom.js';
import {t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {renderBrand, renderTools} from '../layout.js';
import {renderPage, startPage} from '../page.js';
import {parseLocation} from '../router.js';
import {fleetList, renderFleets} from './fleets.js';
import {createSearch} from './search.js';

let search = null; // set while the fleets are shown

const renderLayout = () => h('div.layout.console', {key: 'layout'},
  h('aside', null,
    renderBrand(),
    h('nav', null, h('a', {href: './', 'aria-current': 'page'}, renderIcon('replicas'), t('console.fleets'))),
    renderTools()),
  h('main', null,
    h('header.heading', null, h('div.title', null, h('h1', null, t('console.fleets'))), search.renderInput()),
    h('div.view', null, renderFleets(search.renderResults()))));

startPage({
  async loadSession() {
    fleetList.data = await getJSON('fleets');
  },
  start() {
    fleetList.start();
    search ??= createSearch(parseLocation().params);
    renderPage();
  },
  stop() {
    fleetList.stop();
    search?.stop();
    search = null;
  },
  getTitle: () => t('console.fleets'),
  render: renderLayout,
});
