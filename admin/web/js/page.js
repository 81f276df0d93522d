// What a fleet's page and the console's first screen share: the session, the render loop and the keyboard shortcut.

import {clearToken, hasToken, setToken} from './api.js';
import {patchChildren, requestRender} from './dom.js';
import {language, t} from './i18n.js';
import {getFleetTime, isLive} from './poller.js';
import {extractTokenFromURL} from './router.js';
import {getTheme} from './theme.js';
import {createSignInView} from './views/sign_in.js';

let content; // the argument of startPage
let isSignedIn = false;
let isCheckingCredentials = false;
let renderSignIn = null;
let frame = 0;
let isPointerDown = false;

// startPage signs in, and then shows pageContent: {loadSession(), start(), stop(), getTitle(), render()}, with an optional
// onNavigate(). loadSession rejects if the server refuses the credentials. start may be called again without a stop.
export function startPage(pageContent) {
  content = pageContent;
  renderEverySecond();
  startSession(extractTokenFromURL());
}

export function renderPage() {
  document.documentElement.lang = language;
  document.documentElement.dataset.theme = getTheme();
  document.title = isSignedIn ? `${content.getTitle()} · fleetcron` : 'fleetcron';
  patchChildren(document.getElementById('app'), isSignedIn ? content.render() : renderSignIn?.());
}

// startSession checks the credentials, with this token if one is given, and shows the content or the sign-in form.
async function startSession(token) {
  if (token) setToken(token);
  isCheckingCredentials = true;
  try {
    await content.loadSession();
  } catch (error) {
    endSession(error);
    return;
  } finally {
    isCheckingCredentials = false;
  }
  isSignedIn = true;
  content.start();
}

function endSession(error) {
  const needsToken = error.status === 401;
  const getProblem = needsToken ? hasToken() && (() => t('signIn.wrong')) : () => error.message;
  if (needsToken) clearToken();
  isSignedIn = false;
  content.stop();
  renderSignIn = createSignInView({needsToken, getProblem, startSession});
  renderPage();
  document.querySelector('input')?.focus();
}

// Countdowns change on the second, and a request that hangs makes its data stale without any event.
function renderEverySecond() {
  if (!document.hidden) requestRender();
  setTimeout(renderEverySecond, isLive() ? 1000 - getFleetTime() % 1000 : 1000);
}

// A browser drops a click whose element moves between the press and the release, so renders wait for the release.
function renderUnlessPressed() {
  frame = 0;
  if (!isPointerDown) renderPage();
}

function setPointerDown(isDown) {
  if (isPointerDown && !isDown) requestRender();
  isPointerDown = isDown;
}

addEventListener('render', () => { frame ||= requestAnimationFrame(renderUnlessPressed); });
// A select's menu, or the context menu, takes the release.
addEventListener('pointerdown', event => setPointerDown(event.button === 0 && !event.target.closest('select, input')));
addEventListener('pointermove', event => event.buttons || setPointerDown(false));
for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) addEventListener(type, () => setPointerDown(false));
addEventListener('unauthorized', () => isSignedIn && !isCheckingCredentials && endSession({status: 401}));
addEventListener('hashchange', () => {
  const token = extractTokenFromURL();
  if (token) startSession(token);
  else if (isSignedIn) content.onNavigate?.();
});
addEventListener('keydown', event => {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || !search || event.target.closest('input, textarea, dialog')) return;
  event.preventDefault();
  search.focus();
});
