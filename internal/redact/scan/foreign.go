package scan

import "strings"

// foreignLabels are the word for a password in other languages. Those that are not ASCII stand in each case that people write.
var foreignLabels = strings.Fields(`passwort kennwort wachtwoord contraseña contrasena senha motdepasse mot_de_passe mot-de-passe
	parola hasło haslo heslo jelszó lösenord passord salasana adgangskode şifre Şifre пароль Пароль ПАРОЛЬ 密码 密碼 パスワード 비밀번호`)

// foreignLabelBefore returns the size of the foreign label that ends at i, or 0.
func foreignLabelBefore(text []byte, i int) int {
	if hasFoldAt(text, i-len("mot de passe"), "mot de passe") {
		return len("mot de passe")
	}
	for _, word := range foreignLabels {
		start := i - len(word)
		inWord := lower.at(text, start-1) && lower.at(text, start)
		if !inWord && hasFoldAt(text, start, word) {
			return len(word)
		}
	}
	return 0
}
