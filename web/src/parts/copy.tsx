import { useRef, useState } from "preact/hooks";

/** A line that ends after the hyphen of a flag would read as another command. */
const unbroken = (text: string) =>
  text.split(/(\S+)/).map((part, index) => (index % 2 ? <span key={index}>{part}</span> : part));

/** A command or a patch, with a button that copies it. */
export function Copyable({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      // Over plain HTTP, only localhost gets a clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel(document.execCommand("copy") ? "Copied" : "Selected");
    }
    setTimeout(() => setLabel("Copy"), 2000);
  };
  return (
    <div class="copyable">
      <code ref={code}>{unbroken(text)}</code>
      <button type="button" onClick={copy} aria-live="polite">
        {label}
      </button>
    </div>
  );
}
