import { useState } from "preact/hooks";
import { defineMessages } from "../browser/i18n";
import { isTouchDevice } from "../browser/media";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Form } from "../ui/Form";
import { Logo } from "../ui/Logo";
import { ShellCommand } from "../ui/ShellCommand";
import { signIn, signInError } from "./signIn";

const messages = defineMessages({
  en: {
    title: "Sign in from your terminal",
    explanation: "This page can run commands as you, so it needs a one-use link. Run this to get one:",
    clone: "Or, in a clone of agentgrid:",
    pairTitle: "Pair this device",
    pair: "On your computer, choose Devices in Settings, or run this. Then scan the QR code, or enter its code here.",
    code: "Pairing code",
    submit: "Sign in",
  },
  ja: {
    title: "ターミナルからサインイン",
    explanation:
      "このページはあなたの権限でコマンドを実行できるため、1回限りのリンクが必要です。次のコマンドで開いてください。",
    clone: "agentgrid のクローン内では次のコマンドも使えます。",
    pairTitle: "このデバイスをペアリング",
    pair: "パソコンで設定の「デバイス」を開くか、次のコマンドを実行します。QR コードを読み取るか、コードをここに入力してください。",
    code: "ペアリングコード",
    submit: "サインイン",
  },
});

export function SignedOut() {
  const isRemoteDevice = isTouchDevice.value || location.protocol === "https:";
  return (
    <main class="welcome">
      <Logo />
      <h1>{isRemoteDevice ? messages.pairTitle : messages.title}</h1>
      {signInError.value && <ErrorMessage error={signInError.value} />}
      {isRemoteDevice ? (
        <>
          <p>{messages.pair}</p>
          <ShellCommand command="agentgrid pair" />
          <CodeForm />
        </>
      ) : (
        <>
          <p>{messages.explanation}</p>
          <ShellCommand command="agentgrid open" />
          <p>{messages.clone}</p>
          <ShellCommand command="cargo run -- open" />
        </>
      )}
    </main>
  );
}

/** An app on an iPhone's Home Screen shares no storage with Safari, and the camera cannot open a link in it. */
function CodeForm() {
  const [code, setCode] = useState("");
  return (
    <Form class="welcome-code" onSubmit={() => code.trim() && signIn(code.replace(/.*#code=/, ""))}>
      <input
        type="text"
        aria-label={messages.code}
        placeholder={messages.code}
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        value={code}
        onInput={(event) => setCode(event.currentTarget.value)}
      />
      <button type="submit" class="button primary">
        {messages.submit}
      </button>
    </Form>
  );
}
