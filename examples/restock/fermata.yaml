plugins: [./sizes.js]
