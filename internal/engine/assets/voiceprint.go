package assets

import "context"

var voiceprintWheel = wheel{
	project: "Resemblyzer", version: "0.1.4", tags: "py3-none-any",
	sha256:       "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f",
	member:       "resemblyzer/pretrained.pt",
	memberSHA256: "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
	licences:     []string{"Resemblyzer-0.1.4.dist-info/LICENSE"},
}

// Voiceprint returns the path of the checkpoint that tells voices apart.
func (s Store) Voiceprint(ctx context.Context) (string, error) {
	return s.unpacked(ctx, voiceprintWheel)
}
