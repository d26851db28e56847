package assets

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// indexPageLimit is some ten times the longest page that is read.
const indexPageLimit = 32 << 20

// locate finds a wheel's address in the package index. The index need not be trusted: the file's hash is pinned.
func (s Store) locate(ctx context.Context, w wheel) (file remote, err error) {
	index := strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv("PIP_INDEX_URL")), "https://pypi.org/simple"), "/")
	page := remote{url: index + "/" + strings.ToLower(w.project) + "/"}
	file = remote{name: w.project + " " + w.version, sha256: w.sha256}
	err = s.retry(ctx, func() (_ bool, err error) {
		file.url, err = page.link(ctx, w.filename())
		return false, err
	})
	return file, err
}

// link returns where the page links to a file of that name.
func (r remote) link(ctx context.Context, filename string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errStalled)
	defer cancel()
	resp, err := r.request(ctx, http.MethodGet, 0)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	base := resp.Request.URL
	page, err := html.Parse(io.LimitReader(resp.Body, indexPageLimit))
	if err != nil {
		return "", fmt.Errorf("the index at %s %w: %w", base.Host, errBrokeOff, err)
	}
	for node := range page.Descendants() {
		for _, attribute := range node.Attr {
			target, err := base.Parse(attribute.Val)
			if attribute.Key != "href" || err != nil || !strings.EqualFold(path.Base(target.Path), filename) {
				continue
			}
			if target.Scheme == base.Scheme && target.Host == base.Host {
				target.User = base.User // a private index wants its password for the files too
			}
			return target.String(), nil
		}
	}
	return "", fmt.Errorf("the index at %s does not list %s", base.Host, filename)
}
