import * as vscode from "vscode";
import { CompletionRequest } from "vscode-languageclient/node";
import { documentSelector, type Server } from "./server";
import { suggestsWhileTyping } from "./settings";

const word = /\w+/;

/**
 * Opens the suggestions at the first letter of a word, if the server has any.
 * VS Code does not do that in Markdown, and its setting would change every Markdown file.
 */
export async function suggestAfter(server: Server, edit: vscode.TextDocumentChangeEvent): Promise<void> {
  const { document, contentChanges, reason } = edit;
  const [change] = contentChanges;
  const editor = vscode.window.activeTextEditor;
  const typed = reason === undefined && editor?.document === document && change?.text.length === 1;
  if (!typed || document.languageId !== "markdown" || !vscode.languages.match(documentSelector, document)) {
    return;
  }
  const { start } = change.range;
  if (!server.started || !suggestsWhileTyping() || !document.getWordRangeAtPosition(start, word)?.start.isEqual(start)) {
    return;
  }
  const client = await server.client();
  const params = client.code2ProtocolConverter.asTextDocumentPositionParams(document, start.translate(0, 1));
  const reply = await client.sendRequest(CompletionRequest.type, params);
  const items = Array.isArray(reply) ? reply : (reply?.items ?? []);
  const stillInWord = document.getWordRangeAtPosition(start, word)?.contains(editor.selection.active);
  if (items.length > 0 && stillInWord && editor === vscode.window.activeTextEditor) {
    await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  }
}
