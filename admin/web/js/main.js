// The entry point of a fleet's page. It opens the view that the URL names.
//
// A view is {section, pollers, getTitle(), renderBody()}, with optional renderSubtitle() and
// renderActions() for the heading. Its pollers run while it is open. sharedPollers lists those of
// fleet.js whose data is its content.

import {getJSON} from './api.js';
import {closeDialog} from './dialogs/dialog.js';
import {fleetPollers, session} from './fleet.js';
import {renderLayout} from './layout.js';
import {renderPage, startPage} from './page.js';
import {setLive} from './poller.js';
import {getViewState, parseLocation, saveViewState} from './router.js';
import {createAlertsView} from './views/alerts.js';
import {createAuditView} from './views/audit.js';
import {createExpressionView} from './views/expression.js';
import {createLogsView} from './views/logs.js';
import {createPoolsView} from './views/pools.js';
import {createReplicasView} from './views/replicas.js';
import {createTaskView} from './views/task.js';
import {createTasksView} from './views/tasks.js';
import {createTimelineView} from './views/timeline.js';

const views = new Map([
  ['timeline', createTimelineView], ['replicas', createReplicasView], ['audit', createAuditView], ['expression', createExpressionView],
  ['pools', createPoolsView], ['alerts', createAlertsView],
]);

let view = null;
let viewCount = 0;

function closeView() {
  closeDialog();
  view?.pollers.forEach(poller => poller.stop());
  view = null;
  setLive(true);
}

async function openCurrentView() {
  closeView();
  const {view: section, name, params} = parseLocation();
  const created = name ? (params.log ? createLogsView : createTaskView)(name, params) : (views.get(section) ?? createTasksView)(params);
  view = {...created, key: ++viewCount};
  const [openedView, {scrollTop}, responses] = [view, getViewState(), view.pollers.map(poller => poller.start())];
  renderPage();
  if (!scrollTop) return;
  await Promise.all(responses); // the page is too short to scroll until then
  if (view !== openedView) return;
  renderPage();
  scrollTo(0, scrollTop);
}

addEventListener('click', event => event.target.closest('a[href]') && saveViewState({scrollTop: scrollY}));
addEventListener('pagehide', closeDialog);

startPage({
  loadSession: async () => Object.assign(session, {canSignIn: false, anonymous: false}, await getJSON('session')),
  start() {
    fleetPollers.forEach(poller => poller.start());
    openCurrentView();
  },
  stop() {
    fleetPollers.forEach(poller => poller.stop());
    closeView();
  },
  onNavigate() {
    openCurrentView();
    document.querySelector('main').focus({preventScroll: true});
    scrollTo(0, 0);
  },
  getTitle: () => `${view.getTitle()} · ${session.app}`,
  render: () => renderLayout(view),
});
