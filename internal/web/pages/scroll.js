// A reader who comes this near the end is following again.
const NEAR_PX = 40;

// placeOf returns where a row's text is, or the next row's if it has none. A row may have no box of its own.
function placeOf(row) {
  while (row && !row.firstElementChild) row = row.nextElementSibling;
  return row?.firstElementChild.getBoundingClientRect().top;
}

// followEnd keeps a box at its end until the reader scrolls back, and then shows a button that returns.
// Every change of the content must go through the function that it returns, which keeps the reader's place.
export function followEnd(box, button) {
  let following = true;
  let top = 0;

  function settle() {
    if (following) box.scrollTop = box.scrollHeight;
    top = box.scrollTop;
    button.hidden = following;
    box.classList.toggle("following", following);
  }
  function noticeScroll() {
    const gap = box.scrollHeight - box.clientHeight - box.scrollTop;
    if (gap <= 2 || (box.scrollTop > top && gap < NEAR_PX)) following = true;
    else if (box.scrollTop < top) following = false;
    settle();
  }

  box.addEventListener("scroll", noticeScroll, { passive: true });
  new ResizeObserver(settle).observe(box);
  button.onclick = () => {
    following = true;
    settle();
    box.focus({ preventScroll: true }); // the button has gone
  };
  return (change) => {
    noticeScroll(); // its event may not have come yet
    const row = following ? null : [...box.children].find((node) => node.lastElementChild?.offsetTop >= top);
    const before = placeOf(row);
    change();
    const moved = placeOf(row) - before;
    if (Math.abs(moved) >= 1) box.scrollTop += moved;
    settle();
  };
}
