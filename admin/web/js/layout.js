// The layout around every view: navigation, preferences and the heading.

import {clearToken, consoleURL, hasToken} from './api.js';
import {renderBanners} from './banners.js';
import {renderBadge} from './components.js';
import {h, requestRender} from './dom.js';
import {listUnsilencedAlerts, session} from './fleet.js';
import {localZone} from './format.js';
import {switchLanguage, t} from './i18n.js';
import {renderIcon} from './icons.js';
import {isLive, setLive} from './poller.js';
import {buildLink} from './router.js';
import {isAnythingStale, listStalePollers} from './staleness.js';
import {getTheme, switchTheme} from './theme.js';

const listSections = () => ['tasks', 'alerts', 'timeline', 'replicas', 'pools', !session.anonymous && 'audit', 'expression'].filter(Boolean);

export const renderBrand = () => h('div.brand', null, h('img', {src: 'icon.svg', alt: ''}), h('span', null, 'fleetcron'));

const renderToolButton = (name, iconName, label, onClick) => h('button', {type: 'button', 'data-action': name, title: label, onclick: () => { onClick(); requestRender(); }},
  renderIcon(iconName), h('span', null, label));

export function renderPreferences() {
  const other = getTheme() === 'dark' ? 'light' : 'dark';
  return [renderToolButton('language', 'language', t('otherLanguage'), switchLanguage), renderToolButton('theme', other, t(`theme.${other}`), switchTheme)];
}

function signOut() {
  clearToken();
  location.reload(); // discards the fleet data in memory
}

export const renderTools = () => h('div.tools', null,
  renderPreferences(),
  session.canSignIn && renderToolButton('signIn', 'signOut', t('signIn.title'), () => dispatchEvent(new Event('unauthorized'))),
  hasToken() && renderToolButton('signOut', 'signOut', t('signOut'), signOut),
  h('p', null, t('zone', {zone: localZone})));

function renderAlertCount() {
  const count = listUnsilencedAlerts().length;
  return count > 0 && h('b.count', null, count > 99 ? '99+' : count);
}

function renderLiveButton(view) {
  const [statusClass, label] = !isLive() ? ['warning', t('live.off')] : isAnythingStale(view) ? ['failure', t('live.stale')] : ['success', t('live.on')];
  return h('button.button.live', {type: 'button', class: statusClass, title: t('live.hint'), onclick: () => setLive(!isLive())}, label);
}

export const renderLayout = view => h('div.layout', {key: 'layout'},
  h('button.skip', {type: 'button', onclick: () => document.querySelector('main').focus()}, t('skip')),
  h('aside', null,
    renderBrand(),
    h(consoleURL ? 'a.fleet' : 'div.fleet', consoleURL && {href: consoleURL, title: t('console.all')},
      h('span', null, consoleURL ? `‹ ${t('console.all')}` : t('fleet')), h('strong', {title: session.app}, session.app), session.server && h('span', null, session.server)),
    h('nav', null, listSections().map(name => h('a', {href: buildLink(name), 'aria-current': name === view.section && 'page'},
      renderIcon(name), t(`nav.${name}`), name === 'alerts' && renderAlertCount()))),
    renderTools()),
  h('main', {tabindex: -1},
    h('header.heading', null,
      h('div.title', null, h('h1', null, view.getTitle()), view.renderSubtitle?.()),
      h('div.actions', null,
        session.readOnly && h('span', {title: session.anonymous ? t('readOnly.hint') : t('readOnly.viewer')}, renderBadge('neutral', t('readOnly'))),
        renderLiveButton(view),
        view.renderActions?.())),
    renderBanners(view),
    h('div.view', {key: view.key, class: listStalePollers(view).length > 0 && 'stale'}, view.renderBody())));
