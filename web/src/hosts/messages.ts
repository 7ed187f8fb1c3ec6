import type { ConnectionErrorKind } from "../api/types";
import { defineMessages } from "../browser/i18n";

export const messages = defineMessages({
  en: {
    hosts: "Hosts",
    host: "Host",
    here: "This machine",
    on: (host: string) => `Runs on ${host}`,
    connected: "Connected",
    down: (host: string) => `${host} is unreachable`,
    severalDown: (count: number) => `${count} hosts are unreachable`,
    sessions: (count: number) => (count === 1 ? "1 session" : `${count} sessions`),
    incomplete: (hosts: string) => `No answer from ${hosts}, so this is incomplete`,
    details: "Details",
    retry: "Retry now",
    undelivered: "Input not delivered: the host is unreachable.",
  },
  ja: {
    hosts: "ホスト",
    host: "ホスト",
    here: "このマシン",
    on: (host) => `${host} で実行`,
    connected: "接続済み",
    down: (host) => `${host} に接続できません`,
    severalDown: (count) => `${count} 台のホストに接続できません`,
    sessions: (count) => `${count} セッション`,
    incomplete: (hosts) => `${hosts} は応答がないため、含まれていません`,
    details: "詳細",
    retry: "今すぐ再試行",
    undelivered: "ホストに接続できないため、入力は届いていません。",
  },
});

export const connectionErrorMessages = defineMessages<Record<ConnectionErrorKind, { title: string; hint: string }>>({
  en: {
    connecting: { title: "Connecting", hint: "Its sessions appear as soon as it answers." },
    no_link: { title: "The link is down", hint: "Its agents keep running, and it reconnects by itself." },
    sign_in: {
      title: "The sign-in failed",
      hint: "The host's command has to work without asking anything. Run it once in a terminal to see what it needs.",
    },
    not_installed: {
      title: "agentgrid was not found there",
      hint: "Install it on that machine, or give its full path in the host's command.",
    },
    version: { title: "The versions differ", hint: "Install the same version of agentgrid on both machines." },
  },
  ja: {
    connecting: { title: "接続しています", hint: "応答があり次第、セッションを表示します。" },
    no_link: { title: "接続が切れています", hint: "エージェントは作業を続けています。自動で再接続します。" },
    sign_in: {
      title: "サインインに失敗しました",
      hint: "ホストのコマンドは入力なしで動く必要があります。一度ターミナルで実行して確認してください。",
    },
    not_installed: {
      title: "接続先に agentgrid が見つかりません",
      hint: "そのマシンにインストールするか、ホストのコマンドにフルパスを指定してください。",
    },
    version: { title: "バージョンが異なります", hint: "両方のマシンに同じバージョンの agentgrid を入れてください。" },
  },
});
