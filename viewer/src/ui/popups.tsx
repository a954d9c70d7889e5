import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { clamp } from "../time/viewport";
import { Icon, IconButton, type IconName } from "./controls";

/** A modal dialog, open for as long as it is rendered. */
export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[autofocus], input[type=text], textarea")?.focus();
    // Closing gives the focus back to where it was.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={props.title}
      onClose={props.onClose}
      onClick={(event) => event.target === dialog.current && props.onClose()}
    >
      <div class="dialog">
        <header>
          <h2>{props.title}</h2>
          <IconButton icon="close" label="Close" onClick={props.onClose} />
        </header>
        {props.children}
      </div>
    </dialog>
  );
}

/** A button that opens a list of `MenuItem`s. With `text` the button shows that beside its icon. */
export function Menu(props: {
  label: string;
  icon?: IconName;
  text?: string;
  children: ComponentChildren;
}) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const items = () => [...(list.current?.querySelectorAll<HTMLElement>("button:enabled") ?? [])];
  useLayoutEffect(() => {
    if (!open || !button.current || !list.current) return;
    const { right, top, bottom } = button.current.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = list.current;
    const fitsBelow = bottom + offsetHeight + 8 < innerHeight;
    style.left = `${clamp(right - offsetWidth, 4, innerWidth - offsetWidth - 4)}px`;
    style.top = `${fitsBelow ? bottom + 3 : Math.max(4, top - offsetHeight - 3)}px`;
    items()[0]?.focus();
  }, [open]);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const all = items();
    all.at((all.indexOf(event.target as HTMLElement) + step) % all.length)?.focus();
  };
  return (
    <>
      <button
        ref={button}
        class={props.text ? "quiet" : "quiet square"}
        aria-label={props.label}
        title={props.label}
        aria-haspopup="menu"
        aria-expanded={open}
        popovertarget={id}
      >
        {props.text}
        <Icon name={props.icon ?? "down"} />
      </button>
      <div
        id={id}
        ref={list}
        class="menu"
        role="menu"
        popover="auto"
        data-open={open}
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={onKeyDown}
      >
        {open && props.children}
      </div>
    </>
  );
}

/** With `stays`, the menu remains open, so that several can be ticked. */
export function MenuItem(props: {
  onClick: () => void;
  checked?: boolean;
  stays?: boolean;
  disabled?: boolean;
  hint?: string;
  children: ComponentChildren;
}) {
  return (
    <button
      role={props.checked === undefined ? "menuitem" : "menuitemcheckbox"}
      aria-checked={props.checked}
      disabled={props.disabled}
      onClick={(event) => {
        if (!props.stays) event.currentTarget.closest<HTMLElement>(".menu")?.hidePopover();
        props.onClick();
      }}
    >
      <Icon name={props.checked ? "check" : "none"} />
      <span class="name">{props.children}</span>
      {props.hint && <span class="muted hint">{props.hint}</span>}
    </button>
  );
}
