import { signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { announcement } from "./alerts/alerts";
import { token } from "./api/http";
import { stream } from "./api/stream";
import { isPhone } from "./browser/media";
import { Leader } from "./commands/Leader";
import { Grid } from "./grid/Grid";
import { Panel } from "./grid/Panel";
import { SessionSidebar } from "./grid/SessionSidebar";
import { Inbox, inboxOpen } from "./inbox/Inbox";
import { SignedOut } from "./signin/SignedOut";
import { isSigningIn } from "./signin/signIn";
import { Toolbar } from "./toolbar/Toolbar";
import { activeDialog } from "./ui/Dialog";
import { showViewLoadError, Toast } from "./ui/toast";
import { zoomedSessionId } from "./view/tiles";

/** The phone layout's component, or null until it has loaded. */
const phoneLayout = signal<ComponentType | null>(null);

/** Sets `data-phone` on the document, and loads the phone layout when it is first needed. */
export function startLayoutSelection() {
  isPhone.subscribe((matches) => {
    document.documentElement.toggleAttribute("data-phone", matches);
    if (!matches) return;
    import("./phone/Phone").then(({ Phone }) => {
      phoneLayout.value = Phone;
    }, showViewLoadError);
  });
}

export function App() {
  if (token.value === null || stream.status.value === "unauthorized") return !isSigningIn.value && <SignedOut />;
  const Layout = isPhone.value ? phoneLayout.value : DesktopLayout;
  return (
    <>
      {Layout && <Layout />}
      <Toast />
      {activeDialog.value}
      <div class="sr-only" aria-live="polite">
        {announcement}
      </div>
    </>
  );
}

function DesktopLayout() {
  return (
    <>
      <Toolbar />
      <main class="workspace" data-stale={stream.status.value !== "open"}>
        {zoomedSessionId.value && <SessionSidebar />}
        <div class="grid-viewport">
          <Grid />
        </div>
        {zoomedSessionId.value && <Panel />}
        {inboxOpen.value && <Inbox />}
      </main>
      <Leader />
    </>
  );
}
